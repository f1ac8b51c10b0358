#include "audio/ogg.h"

#include <array>
#include <cstring>
#include <optional>

#include "base/error.h"

namespace timbre {

namespace {

constexpr int64_t kHeaderBytes = 27;

struct Page {
  std::string header;
  std::string lengths;  // The segment table. A length below 255 ends a packet.
  std::string body;

  static Page At(const SourceBytes& bytes, int64_t position) {
    Page page{bytes.Text(position, kHeaderBytes)};
    const int64_t segments = static_cast<uint8_t>(page.header.back());
    page.lengths = bytes.Text(position + kHeaderBytes, segments);
    int64_t size = 0;
    for (const uint8_t length : page.lengths) size += length;
    page.body = bytes.Text(position + kHeaderBytes + segments, size);
    if (page.Size() < kHeaderBytes + segments + size)
      throw Error("it is cut short: it ends within an Ogg page. Copy it again");
    return page;
  }

  int64_t Size() const { return std::ssize(header) + std::ssize(lengths) + std::ssize(body); }
  bool IsFirst() const { return (header[5] & 2) != 0; }
  bool IsLast() const { return (header[5] & 4) != 0; }
  // The granule position: the time at the end of the page's last whole packet, or -1 if no packet ends here.
  int64_t Granule() const {
    int64_t granule = 0;
    std::memcpy(&granule, &header[6], sizeof granule);
    return granule;
  }
};

// The number of 48 kHz samples in a packet, from its first two bytes (RFC 6716, section 3.1).
int64_t SamplesInOpusPacket(std::string_view packet) {
  if (packet.empty()) return 0;
  const int config = static_cast<uint8_t>(packet[0]) >> 3;
  const int frame = config < 12   ? std::array{480, 960, 1920, 2880}[config & 3]
                    : config < 16 ? 480 << (config & 1)
                                  : 120 << (config & 3);
  return int64_t{frame} * std::array{1, 2, 2, packet.size() > 1 ? packet[1] & 63 : 0}[packet[0] & 3];
}

// Checks that each page's granule position advances by the duration of its packets.
class OpusGranuleChecker {
 public:
  bool Agrees(const Page& page) {
    int64_t samples = 0;
    size_t position = 0;
    for (const uint8_t length : page.lengths) {
      constexpr int kHeaderPackets = 2;
      if (!packet_samples_)
        packet_samples_ =
            packets_++ < kHeaderPackets ? 0 : SamplesInOpusPacket(std::string_view(page.body).substr(position, length));
      if (length < 255) samples += *std::exchange(packet_samples_, std::nullopt);
      position += length;
    }
    if (samples == 0) return true;
    if (page.Granule() < 0) return false;
    // A stream may start at any time, and its last page may be trimmed.
    const int64_t step = page.Granule() - granule_.value_or(0);
    const bool agrees = step == samples || (step < samples ? page.IsLast() : !granule_);
    granule_ = page.Granule();
    return agrees;
  }

 private:
  int64_t packets_ = 0;
  std::optional<int64_t> packet_samples_;  // The samples in a packet that continues in the next segment.
  std::optional<int64_t> granule_;
};

}  // namespace

ContainerStream FirstOgg(const SourceBytes& bytes) {
  std::optional<OpusGranuleChecker> checker;
  bool is_irregular = false;
  bool is_past_first_pages = false;
  bool has_ended = false;
  int64_t position = 0;
  while (bytes.Text(position, 4) == "OggS") {
    const Page page = Page::At(bytes, position);
    if (page.IsFirst() && is_past_first_pages) return {position, is_irregular || !has_ended};
    if (position == 0 && page.body.starts_with("OpusHead")) checker.emplace();
    is_irregular |= has_ended || page.IsFirst() != (position == 0) || (checker && !checker->Agrees(page));
    is_past_first_pages |= !page.IsFirst();
    has_ended = page.IsLast();
    position += page.Size();
  }
  const bool is_whole = HasNoAudioFrom(bytes, position);
  return {bytes.Size(), is_irregular || !has_ended || !is_whole};
}

}  // namespace timbre
