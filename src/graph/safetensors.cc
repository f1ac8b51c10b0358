#include "graph/safetensors.h"

#include <algorithm>
#include <boost/crc.hpp>
#include <boost/system/system_error.hpp>
#include <optional>

#include "base/checksum.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/text.h"

namespace timbre {

namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr const char* kWriterKey = "written_by";
constexpr const char* kChecksumKey = "checksum";
constexpr std::string_view kChecksumPrefix = "xxh3:";
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

using Entry = SafetensorsHeader::Entry;

// The type's name gives its bits: F32, BF16, I64, F8_E4M3.
double BytesPerValue(const std::string& type) {
  const std::vector<std::string_view> numbers = Split(type, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
  return numbers.empty() ? 1 : ParseNumber<int>(numbers[0]) / 8.0;
}

Entry ParseEntry(const std::string& name, const json::value& value) {
  const json::value& offsets = value.at("data_offsets");
  Entry entry{name, json::value_to<std::string>(value.at("dtype")),
              json::value_to<std::vector<int64_t>>(value.at("shape")), offsets.at(0).to_number<int64_t>(),
              offsets.at(1).to_number<int64_t>()};
  double bytes = BytesPerValue(entry.type);
  for (const int64_t size : entry.shape) bytes *= size < 0 ? NAN : static_cast<double>(size);
  if (entry.begin < 0 || entry.end < entry.begin || bytes != static_cast<double>(entry.end - entry.begin)) {
    throw Error("it is damaged: the shape and the size of the tensor {} disagree", Quote(name));
  }
  return entry;
}

SafetensorsHeader ParseHeader(std::string_view text) {
  SafetensorsHeader header;
  try {
    const json::value root = ParseJson(text);
    for (const auto& [name, value] : root.as_object()) {
      if (name == kMetadataKey) {
        header.metadata = json::value_to<std::map<std::string, std::string>>(value);
      } else {
        header.entries.push_back(ParseEntry(name, value));
      }
    }
  } catch (const boost::system::system_error& error) {
    throw Error("its header is damaged ({}). Copy the file again", error.code().message());
  }
  return header;
}

// A checksum of the content and not of the file's layout, so that another library may save the file again.
class ContentChecksum {
 public:
  void Add(const std::string& name, const std::vector<int64_t>& shape, uint64_t of_values) {
    tensors_[name] = Checksum(DescribeShape(shape), of_values);
  }

  std::string Finish(const std::map<std::string, std::string>& metadata) const {
    uint64_t sum = 0;
    for (const auto& [key, text] : metadata) sum = Checksum(text, Checksum(key, sum));
    for (const auto& [name, own] : tensors_) sum = Checksum(Format("{} {:016x}", name, own), sum);
    return Format("{}{:016x}", kChecksumPrefix, sum);
  }

 private:
  std::map<std::string, uint64_t> tensors_;
};

// Removes the checksum from `metadata`. Either its key or its value identifies it, so damage to one cannot hide it.
std::optional<std::string> TakeChecksum(std::map<std::string, std::string>& metadata) {
  const auto entry = std::ranges::find_if(
      metadata, [](const auto& own) { return own.first == kChecksumKey || own.second.starts_with(kChecksumPrefix); });
  if (entry == metadata.end()) return std::nullopt;
  const bool key_is_whole = entry->first == kChecksumKey;
  std::string value = std::move(metadata.extract(entry).mapped());
  return key_is_whole ? value : "";
}

// Checkpoints of version 2 hold this CRC in place of the checksum.
std::string Crc32(const Safetensors& file) {
  boost::crc_32_type crc;
  for (const auto& [key, text] : file.metadata) crc.process_bytes(text.data(), text.size());
  for (const auto& [name, tensor] : file.tensors) {
    crc.process_bytes(name.data(), name.size());
    crc.process_bytes(tensor.values.data(), tensor.values.size() * sizeof(float));
  }
  return Format("{:08x}", crc.checksum());
}

void RequireFinite(const std::string& name, const Tensor& tensor) {
  if (!AllFinite<float>(tensor.values)) throw Error("the tensor {} holds NaN or infinity", Quote(name));
}

}  // namespace

SafetensorsHeader SafetensorsHeader::Read(Input& input) {
  const uint64_t header_bytes = IsNext(input) ? input.ReadValue<uint64_t>() : 0;
  if (header_bytes == 0 || header_bytes > kMaxHeaderBytes)
    throw Error("it is not a safetensors file, as models and galleries are. Check the order of the arguments");
  const std::vector<char> text = input.ReadValues<char>(header_bytes);
  SafetensorsHeader header = ParseHeader({text.data(), text.size()});
  std::ranges::sort(header.entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  int64_t position = 0;
  for (const Entry& entry : header.entries) {
    if (entry.begin != std::exchange(position, entry.end))
      throw Error("it is damaged: its tensors overlap or leave a gap");
  }
  if (const int64_t rest = input.Size() - input.Tell(); input.IsFile() && position > rest)
    throw Error("it is cut short: its tensors take {} bytes, and it has {}. Copy it again", position, rest);
  return header;
}

Safetensors Safetensors::Read(Input& input, std::string_view skipped_prefix) {
  SafetensorsHeader header = SafetensorsHeader::Read(input);
  Safetensors file{.metadata = std::move(header.metadata)};
  const std::optional<std::string> stored = TakeChecksum(file.metadata);
  const auto stored_crc = file.metadata.extract("crc32");
  const auto is_skipped = [&](const std::string& name) {
    return !skipped_prefix.empty() && name.starts_with(skipped_prefix);
  };
  ContentChecksum checksum;
  for (const Entry& entry : header.entries) {
    if (entry.type != "F32") throw Error("the tensor {} is not of type F32", Quote(entry.name));
    if (is_skipped(entry.name) && !stored_crc) {
      checksum.Add(entry.name, entry.shape, ChecksumOfNext(input, entry.end - entry.begin));
    } else {
      file.tensors[entry.name] = {entry.shape, input.ReadValues<float>((entry.end - entry.begin) / sizeof(float))};
      checksum.Add(entry.name, entry.shape, Checksum(BytesOf(file.tensors[entry.name].values)));
      RequireFinite(entry.name, file.tensors[entry.name]);
    }
  }
  if (!input.AtEnd()) throw Error("it is damaged: there are bytes after its last tensor");
  if ((stored && stored != checksum.Finish(file.metadata)) || (stored_crc && stored_crc.mapped() != Crc32(file)))
    throw Error("it is damaged: its checksum is wrong. Copy it again");
  file.metadata.erase(kWriterKey);
  std::erase_if(file.tensors, [&](const auto& entry) { return is_skipped(entry.first); });
  return file;
}

void Safetensors::Write(const std::string& wxfilename, FileKind kind, Output::Readers readers) const {
  std::map<std::string, std::string> fields = metadata;
  fields[kWriterKey] = ProgramName();
  ContentChecksum checksum;
  for (const auto& [name, tensor] : tensors) checksum.Add(name, tensor.shape, Checksum(BytesOf(tensor.values)));
  // The tool's name comes first, so that OwnSafetensorsFile finds it at the start of the file.
  json::object stored = {{kWriterKey, ProgramName()}, {kChecksumKey, checksum.Finish(fields)}};
  for (const auto& [key, text] : metadata) stored[key] = text;
  json::object header;
  header[kMetadataKey] = std::move(stored);
  size_t position = 0;
  for (const auto& [name, tensor] : tensors) {
    RequireFinite(name, tensor);
    const size_t begin = std::exchange(position, position + tensor.values.size() * sizeof(float));
    header[name] = {{"dtype", "F32"}, {"shape", json::value_from(tensor.shape)}, {"data_offsets", {begin, position}}};
  }
  std::string text = json::serialize(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (text.size() > kMaxHeaderBytes) {
    throw Error("cannot write {}: its names take {} bytes, and the format's limit is {}. Use fewer or shorter names",
                Quote(wxfilename), text.size(), kMaxHeaderBytes);
  }

  Output output(wxfilename, std::move(kind), Output::Links::kFollow, readers);
  output.WriteValue<uint64_t>(text.size());
  output.Write(text);
  for (const auto& [name, tensor] : tensors) output.WriteValues(tensor.values.data(), tensor.values.size());
  output.Commit();
}

FileKind OwnSafetensorsFile(const std::string& what) {
  return {Format("marked as {} from {}", what, ProgramName()),
          Format(R"([\s\S]{{8}}\{{"{}":\{{"{}":"{}")", kMetadataKey, kWriterKey, ProgramName())};
}

std::string DescribeShape(const std::vector<int64_t>& shape) { return json::serialize(json::value_from(shape)); }

}  // namespace timbre
