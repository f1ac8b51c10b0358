#include "audio/container.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <limits>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

namespace {

template <class Number>
Number LittleEndianAt(const SourceBytes& bytes, int64_t position) {
  Number value = 0;
  bytes.Read(position, sizeof value, reinterpret_cast<char*>(&value));
  return value;
}

int64_t BigEndianAt(const SourceBytes& bytes, int64_t position) {
  return boost::endian::endian_reverse(LittleEndianAt<uint32_t>(bytes, position));
}

void RequireBytes(int64_t declared, int64_t present) {
  if (declared > present)
    throw Error("it is cut short: its header declares {} bytes, but it holds {}. Copy it again", declared, present);
}

void CheckWav(SourceBytes& bytes) {
  const bool is_rf64 = bytes.Text(0, 4) == "RF64";
  for (int64_t chunk = 12; chunk + 8 <= bytes.Size();) {
    const auto size = LittleEndianAt<uint32_t>(bytes, chunk + 4);
    if (bytes.Text(chunk, 4) != "data") {
      chunk += int64_t{8} + size + size % 2;
      continue;
    }
    const int64_t present = bytes.Size() - chunk - 8;
    constexpr int64_t kRf64DataSizeAt = 28;
    if (is_rf64) return RequireBytes(LittleEndianAt<int64_t>(bytes, kRf64DataSizeAt), present);
    if (!IsUnknownWavSize(size)) return RequireBytes(size, present);
    if (present > std::numeric_limits<uint32_t>::max())
      throw Error("a WAV stream may hold 4 GiB at most. Store it as FLAC or RF64");
    const auto real_size = static_cast<uint32_t>(present);
    return bytes.Patch(chunk + 4, {reinterpret_cast<const char*>(&real_size), sizeof real_size});
  }
}

// The header is 1,024 bytes of "name type value" lines.
void CheckSphere(const SourceBytes& bytes) {
  constexpr int64_t kHeaderBytes = 1024;
  const std::string header = bytes.Text(0, kHeaderBytes);
  if (header.find("shorten") != std::string::npos)
    throw Error("it is SPHERE compressed with shorten. List it as \"sph2pipe -f wav FILE |\"");
  std::map<std::string_view, int32_t> fields;
  for (const std::string_view line : Split(header, "\n")) {
    const std::vector<std::string_view> words = Split(line);
    if (words.size() == 3 &&
        (words[0] == "sample_count" || words[0] == "channel_count" || words[0] == "sample_n_bytes")) {
      fields[words[0]] = ParseNumber<int32_t>(words[2]);
    }
  }
  const int64_t frame_bytes =
      int64_t{std::clamp(fields["channel_count"], 1, 1024)} * std::clamp(fields["sample_n_bytes"], 1, 8);
  RequireBytes(fields["sample_count"] * frame_bytes, bytes.Size() - kHeaderBytes);
}

// A whole Ogg stream ends with a whole page that is flagged as its last (RFC 3533).
void CheckOgg(const SourceBytes& bytes) {
  constexpr int64_t kLargestPage = 65307;
  constexpr size_t kHeaderBytes = 27;
  const std::string tail = bytes.Text(std::max<int64_t>(0, bytes.Size() - kLargestPage), kLargestPage);
  for (size_t page = tail.find("OggS"); page != std::string::npos && page + kHeaderBytes <= tail.size();
       page = tail.find("OggS", page + 1)) {
    const size_t segments = static_cast<uint8_t>(tail[page + kHeaderBytes - 1]);
    size_t end = page + kHeaderBytes + segments;
    for (const uint8_t length : tail.substr(page + kHeaderBytes, segments)) end += length;
    if (tail[page + 4] == 0 && (tail[page + 5] & 4) != 0 && end <= tail.size()) return;
  }
  throw Error("it is cut short: the Ogg stream has no last page. Copy it again");
}

}  // namespace

bool IsUnknownWavSize(uint32_t size) {
  // SoX writes 0x7FFFF000, rounded down to whole frames, and its header's size on top; arecord writes 0x80000000.
  return size == 0 || size == 0xFFFFFFFF || (size >= 0x7FFFEF00 && size <= 0x80000100);
}

void CheckContainer(SourceBytes& bytes) {
  const std::string magic = bytes.Text(0, 4);
  if (magic == "RIFF" || magic == "RF64") CheckWav(bytes);
  if (magic == "NIST") CheckSphere(bytes);
  if (magic == "OggS") CheckOgg(bytes);
  if (magic == "riff") RequireBytes(LittleEndianAt<int64_t>(bytes, 16), bytes.Size());  // Wave64
  if ((magic == "FORM" || magic == "RIFX") && BigEndianAt(bytes, 4) < 0x7F000000)
    RequireBytes(BigEndianAt(bytes, 4) + 8, bytes.Size());
  if (magic == ".snd" && BigEndianAt(bytes, 8) != 0xFFFFFFFF)
    RequireBytes(BigEndianAt(bytes, 8), bytes.Size() - BigEndianAt(bytes, 4));
}

bool Mp3DeclaresLength(const SourceBytes& bytes) {
  int64_t first_frame = 0;
  if (bytes.Text(0, 3) == "ID3") {
    for (const char digit : bytes.Text(6, 4)) first_frame = first_frame * 128 + (digit & 127);
    first_frame += 10;
  }
  const std::string frame = bytes.Text(first_frame, 48);
  return frame.find("Xing") != std::string::npos || frame.find("Info") != std::string::npos;
}

}  // namespace timbre
