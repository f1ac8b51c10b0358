#include "graph/safetensors.h"

#include <algorithm>
#include <boost/system/system_error.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/output.h"
#include "base/text.h"

namespace timbre {

namespace {

constexpr std::string_view kMetadataKey = "__metadata__";
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

using Entry = SafetensorsHeader::Entry;

// The type's name gives its bits: F32, BF16, I64, F8_E4M3.
double BytesOf(const std::string& type) {
  const std::vector<std::string_view> numbers = Split(type, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
  return numbers.empty() ? 1 : ParseNumber<int>(numbers[0]) / 8.0;
}

Entry ParseEntry(const std::string& name, const json::value& value) {
  const json::value& offsets = value.at("data_offsets");
  Entry entry{name, json::value_to<std::string>(value.at("dtype")),
              json::value_to<std::vector<int64_t>>(value.at("shape")), offsets.at(0).to_number<int64_t>(),
              offsets.at(1).to_number<int64_t>()};
  double bytes = BytesOf(entry.type);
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

void PassOver(Input& input, int64_t bytes) {
  constexpr int64_t kBlock = 1 << 16;
  if (input.IsFile()) return input.Seek(input.Tell() + bytes);
  for (; bytes > 0; bytes -= kBlock) input.ReadValues<char>(std::min(bytes, kBlock));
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
  for (const Entry& entry : header.entries) {
    if (entry.type != "F32") throw Error("the tensor {} is not of type F32", Quote(entry.name));
    if (!skipped_prefix.empty() && entry.name.starts_with(skipped_prefix)) {
      PassOver(input, entry.end - entry.begin);
      continue;
    }
    file.tensors[entry.name] = {entry.shape, input.ReadValues<float>((entry.end - entry.begin) / sizeof(float))};
    RequireFinite(entry.name, file.tensors[entry.name]);
  }
  if (!input.AtEnd()) throw Error("it is damaged: there are bytes after its last tensor");
  return file;
}

void Safetensors::Write(const std::string& wxfilename, Output::Readers readers) const {
  json::object header;
  header[kMetadataKey] = json::value_from(metadata);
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

  Output output(wxfilename, Output::Links::kFollow, readers);
  output.WriteValue<uint64_t>(text.size());
  output.Write(text);
  for (const auto& [name, tensor] : tensors) output.WriteValues(tensor.values.data(), tensor.values.size());
  output.Commit();
}

std::string DescribeShape(const std::vector<int64_t>& shape) { return json::serialize(json::value_from(shape)); }

}  // namespace timbre
