#include "audio/container.h"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <limits>
#include <map>

#include "audio/ogg.h"
#include "base/error.h"
#include "base/text.h"

namespace timbre {

namespace {

using namespace std::string_view_literals;

constexpr int64_t kBlockBytes = 1 << 18;

template <class Number>
Number LittleEndianAt(const SourceBytes& bytes, int64_t position) {
  Number value = 0;
  bytes.Read(position, sizeof value, reinterpret_cast<char*>(&value));
  return value;
}

template <class Number = uint32_t>
int64_t BigEndianAt(const SourceBytes& bytes, int64_t position) {
  return boost::endian::endian_reverse(LittleEndianAt<Number>(bytes, position));
}

template <class Number>
std::string BytesOf(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void RequireBytes(int64_t declared, int64_t present) {
  if (declared > present)
    throw Error("it is cut short: its header declares {} bytes, but it holds {}. Copy it again", declared, present);
}

// The size of the ID3 tag at `position`, of either version; 0 if there is none.
int64_t TagSizeAt(const SourceBytes& bytes, int64_t position) {
  const std::string header = bytes.Text(position, 10);
  if (header.starts_with("TAG")) return 128;
  if (header.size() < 10 || !header.starts_with("ID3") || header[3] < 2 || header[3] > 4 || header[4] != 0) return 0;
  int64_t size = 0;
  for (const char digit : header.substr(6)) size = size * 128 + (digit & 127);
  const bool has_footer = (header[5] & 0x10) != 0;
  return size + (has_footer ? 20 : 10);
}

bool HasHeaderAt(const SourceBytes& bytes, int64_t position) {
  constexpr std::array kSignatures = {"RIFF",
                                      "RIFX",
                                      "RF64",
                                      "BW64",
                                      "riff",
                                      "FORM",
                                      ".snd",
                                      "caff",
                                      "NIST",
                                      "fLaC",
                                      "OggS",
                                      "#!AM",
                                      "\x1a\x45\xdf\xa3"};
  return std::ranges::count(kSignatures, bytes.Text(position, 4)) > 0 || bytes.Text(position + 4, 4) == "ftyp";
}

// Whether another stream, in any format, follows the one that ends at `position`.
bool StartsAgainAt(const SourceBytes& bytes, int64_t position) {
  if (position == 0) return false;
  return HasHeaderAt(bytes, position + TagSizeAt(bytes, position)) ||
         (bytes.Text(position, 3) == "ID3" && TagSizeAt(bytes, position) > 0 && !HasNoAudioFrom(bytes, position));
}

// Finds the stream's end, for a format whose header declares the total `size`.
ContainerStream OfDeclaredSize(const SourceBytes& bytes, int64_t size) {
  RequireBytes(size, bytes.Size());
  for (const int64_t end : {size, size + size % 2}) {
    if (StartsAgainAt(bytes, end)) return {end};
  }
  if (HasNoAudioFrom(bytes, size)) return {bytes.Size()};
  throw Error(
      "its header declares {} bytes, but it holds {}, as if its recorder had died. Repair it with an audio editor",
      size, bytes.Size());
}

// Whether a chunk header is at `position`. Samples seldom look like four printable characters and a small size.
bool IsWavChunkAt(const SourceBytes& bytes, int64_t position) {
  const std::string name = bytes.Text(position, 4);
  return position + 8 <= bytes.Size() &&
         std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; }) &&
         LittleEndianAt<uint32_t>(bytes, position + 4) < std::max<int64_t>(bytes.Size() - position, 1 << 16);
}

// Returns the end of a WAV stream whose declared samples end at `position`, or 0 if more samples follow there.
int64_t EndOfWav(const SourceBytes& bytes, int64_t position) {
  for (bool has_chunks = false;; has_chunks = true) {
    // Some writers leave out the byte that pads a chunk to an even size.
    if (position % 2 == 1 && bytes.Text(position, 1) == "\0"sv) ++position;
    if (StartsAgainAt(bytes, position)) return position;
    if (!IsWavChunkAt(bytes, position)) return has_chunks || HasNoAudioFrom(bytes, position) ? bytes.Size() : 0;
    position += int64_t{8} + LittleEndianAt<uint32_t>(bytes, position + 4);
  }
}

ContainerStream FirstWav(const SourceBytes& bytes) {
  constexpr int64_t kRf64DataSizeAt = 28;
  int64_t chunk = 12;
  while (bytes.Text(chunk, 4) != "data") {
    if (chunk + 8 > bytes.Size()) return {bytes.Size()};
    const auto size = LittleEndianAt<uint32_t>(bytes, chunk + 4);
    chunk += int64_t{8} + size + size % 2;
  }
  const int64_t present = std::max<int64_t>(bytes.Size() - chunk - 8, 0);
  const bool is_rf64 = bytes.Text(0, 4) != "RIFF";
  const int64_t declared =
      is_rf64 ? LittleEndianAt<int64_t>(bytes, kRf64DataSizeAt) : LittleEndianAt<uint32_t>(bytes, chunk + 4);
  if (is_rf64 ? declared > 0 : !IsUnknownWavSize(declared)) {
    RequireBytes(declared, present);
    if (const int64_t end = EndOfWav(bytes, chunk + 8 + declared); end > 0) return {end};
  }
  if (is_rf64) return {.size = bytes.Size(), .patch_position = kRf64DataSizeAt, .patch = BytesOf(present)};
  if (present > std::numeric_limits<uint32_t>::max())
    throw Error("a WAV stream may hold 4 GiB at most. Store it as FLAC or RF64");
  return {.size = bytes.Size(), .patch_position = chunk + 4, .patch = BytesOf<uint32_t>(present)};
}

// A NIST SPHERE header is 1,024 bytes of "name type value" lines.
ContainerStream FirstSphere(const SourceBytes& bytes) {
  constexpr int64_t kHeaderBytes = 1024;
  const std::string header = bytes.Text(0, kHeaderBytes);
  if (header.find("law,embedded-shorten") != std::string::npos)
    throw Error("it is SPHERE in mu-law with shorten, which FFmpeg lacks. List it as \"sph2pipe -f wav FILE |\"");
  if (header.find("embedded-shorten") != std::string::npos) return {bytes.Size(), true};
  std::map<std::string_view, int32_t> fields;
  for (const std::string_view line : Split(header, "\n")) {
    const std::vector<std::string_view> words = Split(line);
    if (words.size() == 3 &&
        (words[0] == "sample_count" || words[0] == "channel_count" || words[0] == "sample_n_bytes")) {
      fields[words[0]] = ParseNumber<int32_t>(words[2]);
    }
  }
  const int64_t size = int64_t{fields["sample_count"]} * std::clamp(fields["channel_count"], 1, 1024) *
                       std::clamp(fields["sample_n_bytes"], 1, 8);
  RequireBytes(size, bytes.Size() - kHeaderBytes);
  return {StartsAgainAt(bytes, kHeaderBytes + size) ? kHeaderBytes + size : bytes.Size()};
}

// FFmpeg would skip all that follows a second "ftyp" box.
ContainerStream FirstMp4(const SourceBytes& bytes) {
  for (int64_t box = 0, size = 0; box < bytes.Size(); box += size) {
    if (box > 0 && bytes.Text(box + 4, 4) == "ftyp") return {box};
    size = BigEndianAt(bytes, box) == 1 ? BigEndianAt<int64_t>(bytes, box + 8) : BigEndianAt(bytes, box);
    if (size < 8 || size > bytes.Size()) break;
  }
  return {bytes.Size()};
}

ContainerStream FirstCaf(const SourceBytes& bytes) {
  constexpr int64_t kChunkHeaderBytes = 12;
  for (int64_t chunk = 8; chunk + kChunkHeaderBytes <= bytes.Size();) {
    if (StartsAgainAt(bytes, chunk)) return {chunk};
    const int64_t size = BigEndianAt<int64_t>(bytes, chunk + 4);
    if (bytes.Text(chunk, 4) == "data") RequireBytes(size, bytes.Size() - chunk - kChunkHeaderBytes);
    if (size < 0 || size > bytes.Size()) break;
    chunk += kChunkHeaderBytes + size;
  }
  return {bytes.Size()};
}

// If the header has no size, the stream runs until the next `signature` that has `mark` soon after it.
ContainerStream UntilSignature(const SourceBytes& bytes, std::string_view signature, std::string_view mark = {}) {
  constexpr int64_t kReach = 64;
  for (int64_t start = 1; start < bytes.Size(); start += kBlockBytes) {
    const std::string block = bytes.Text(start, std::min(kBlockBytes + kReach, bytes.Size() - start));
    for (size_t at = block.find(signature); at < kBlockBytes; at = block.find(signature, at + 1)) {
      if (block.substr(at, kReach).find(mark) != std::string::npos) return {start + static_cast<int64_t>(at)};
    }
  }
  return {bytes.Size()};
}

}  // namespace

bool IsUnknownWavSize(uint32_t size) {
  // SoX writes 0x7FFFF000, rounded down to whole frames, and its header's size on top; arecord writes 0x80000000.
  return size == 0 || size == 0xFFFFFFFF || (size >= 0x7FFFEF00 && size <= 0x80000100);
}

bool HasNoAudioFrom(const SourceBytes& bytes, int64_t position) {
  constexpr int64_t kMostStrayBytes = 128;  // As many as an ID3v1 tag has.
  if (bytes.Size() - position <= kMostStrayBytes || bytes.Text(position, 8) == "APETAGEX") return true;
  position += TagSizeAt(bytes, position);
  for (; bytes.Size() - position > kMostStrayBytes; position += kBlockBytes) {
    const std::string block = bytes.Text(position, std::min(kBlockBytes, bytes.Size() - position - kMostStrayBytes));
    if (block.find_first_not_of('\0') != std::string::npos) return false;
  }
  return true;
}

ContainerStream ContainerStream::FirstIn(const SourceBytes& bytes) {
  const std::string start = bytes.Text(0, 16);
  if (start.size() < 16) return {bytes.Size()};
  if (const int64_t tag = TagSizeAt(bytes, 0); tag > 0 && HasHeaderAt(bytes, tag)) return {.size = tag, .is_tag = true};
  const std::string magic = start.substr(0, 4);
  if (start.substr(8, 4) == "WAVE" && (magic == "RIFF" || magic == "RF64" || magic == "BW64")) return FirstWav(bytes);
  if (magic == "NIST") return FirstSphere(bytes);
  if (magic == "OggS") return FirstOgg(bytes);
  if (start.substr(4, 4) == "ftyp") return FirstMp4(bytes);
  if (magic == "caff") return FirstCaf(bytes);
  if (magic == "fLaC") return UntilSignature(bytes, start.substr(0, 8));
  if (magic == "\x1a\x45\xdf\xa3") return UntilSignature(bytes, magic, "\x42\x86\x81\x01");  // Matroska's version.
  if (start.starts_with("#!AMR")) return UntilSignature(bytes, start.substr(0, 6));
  // The first 12 bytes of ASF, FLV and TTA files are the same for audio with the same parameters.
  if (magic == "\x30\x26\xb2\x75" || magic == "FLV\1" || magic == "TTA1")
    return UntilSignature(bytes, start.substr(0, 12));

  // Writers to a pipe leave these sizes 0, or huge.
  int64_t size = 0;
  if (magic == "riff") size = LittleEndianAt<int64_t>(bytes, 16);  // Wave64
  if (magic == "FORM" || magic == "RIFX") size = BigEndianAt(bytes, 4) < 0x7F000000 ? BigEndianAt(bytes, 4) + 8 : 0;
  if (magic == ".snd" && BigEndianAt(bytes, 8) != 0xFFFFFFFF) size = BigEndianAt(bytes, 4) + BigEndianAt(bytes, 8);
  if (magic == "RIFF" &&
      !IsUnknownWavSize(LittleEndianAt<uint32_t>(bytes, 4))) {  // AVI, whose extension chunks also start with "RIFF".
    RequireBytes(int64_t{8} + LittleEndianAt<uint32_t>(bytes, 4), bytes.Size());
    return UntilSignature(bytes, "RIFF", "AVI LIST");
  }
  return size > 8 ? OfDeclaredSize(bytes, size) : ContainerStream{bytes.Size()};
}

SourceBytes ContainerStream::BytesIn(const AudioSource& source) const {
  SourceBytes bytes(source);
  bytes.Limit(size);
  bytes.Patch(patch_position, patch);
  return bytes;
}

}  // namespace timbre
