#include "corpus/shard_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#include "base/checksum.h"
#include "base/text.h"
#include "base/vectorize.h"
#include "table/shard_checksums.h"

namespace timbre {

namespace {

// What WriteWav puts before the samples.
struct WavHeader {
  std::array<char, 24> start;
  uint32_t rate;
  std::array<char, 12> rest;
  uint32_t data_bytes;

  bool IsPlain() const {
    using std::string_view_literals::operator""sv;
    return std::string_view(start.data(), start.size()).ends_with("WAVEfmt \x10\0\0\0\1\0\1\0"sv) &&
           std::string_view(rest.data(), rest.size()).ends_with("\2\0\x10\0data"sv);
  }
};
constexpr int64_t kHeaderBytes = sizeof(WavHeader);

}  // namespace

class ShardReader::Shard {
 public:
  explicit Shard(const std::string& path)
      : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)), sums_(ReadBlockChecksums(path)) {
    if (file_.get() < 0) throw Error("cannot open {}: {}", Quote(path), SystemErrorText());
    posix_fadvise(file_.get(), 0, 0, POSIX_FADV_RANDOM);
  }

  void Prefetch(int64_t begin, int64_t count) const {
    posix_fadvise(file_.get(), BlockStart(begin), BlockEnd(begin + count) - BlockStart(begin), POSIX_FADV_WILLNEED);
  }

  // The bytes are valid until the thread's next call.
  const char* Read(const Utterance& utterance, int64_t first, int64_t count) const {
    thread_local std::string buffer;
    const int64_t begin = BlockStart(utterance.offset + first);
    const int64_t size = BlockEnd(utterance.offset + first + count) - begin;
    if (std::ssize(buffer) < size) buffer.resize(size);
    const int64_t got = pread(file_.get(), buffer.data(), size, begin);
    if (got < 0) throw Error("cannot read {}: {}", Quote(path_), SystemErrorText());
    if (begin + got < utterance.offset + first + count) throw Error("{} is cut short. Copy it again", Quote(path_));
    for (int64_t at = 0; at < got; at += kShardBlockBytes) {
      const size_t block = (begin + at) / kShardBlockBytes;
      if (block < sums_.size() &&
          Checksum({&buffer[at], static_cast<size_t>(std::min(kShardBlockBytes, got - at))}) == sums_[block])
        continue;
      // The whole item's checksum decides, since the damage may be a neighbour's, and older egs have no others.
      CheckShardItem(path_, utterance.offset);
      break;
    }
    return &buffer[utterance.offset + first - begin];
  }

 private:
  static int64_t BlockStart(int64_t offset) { return offset / kShardBlockBytes * kShardBlockBytes; }
  static int64_t BlockEnd(int64_t offset) { return BlockStart(offset + kShardBlockBytes - 1); }

  std::string path_;
  Descriptor file_;
  std::vector<uint64_t> sums_;
};

// Training is at a few shards at a time, so the open ones are simply dropped when they are too many.
std::shared_ptr<const ShardReader::Shard> ShardReader::ShardOf(const DataDir& data, const Utterance& utterance) const {
  constexpr size_t kMostOpen = 64;
  const std::scoped_lock lock(mutex_);
  if (open_.size() > kMostOpen) open_.clear();
  std::shared_ptr<const Shard>& shard = open_[utterance.shard];
  if (!shard) shard = std::make_shared<const Shard>(data.shards[utterance.shard]);
  return shard;
}

void ShardReader::Prefetch(const DataDir& data, const Utterance& utterance, double position, int64_t samples) const {
  const std::shared_ptr<const Shard> shard = ShardOf(data, utterance);
  const int64_t count = std::min(2 * samples, utterance.size);
  shard->Prefetch(utterance.offset, kHeaderBytes);
  shard->Prefetch(utterance.offset + static_cast<int64_t>(position * (utterance.size - count)), count);
}

std::optional<AudioView> ShardReader::Open(const DataDir& data, const Utterance& utterance) const {
  if (utterance.size < kHeaderBytes) return std::nullopt;
  const std::shared_ptr<const Shard> shard = ShardOf(data, utterance);
  WavHeader header{};
  std::memcpy(&header, shard->Read(utterance, 0, kHeaderBytes), kHeaderBytes);
  if (!header.IsPlain() || header.data_bytes < 2 || header.data_bytes > utterance.size - kHeaderBytes)
    return std::nullopt;
  RequireUsableRate(header.rate);
  const auto read = [shard, &utterance](int64_t first, int64_t count) {
    const char* const bytes = shard->Read(utterance, kHeaderBytes + 2 * first, 2 * count);
    Vector samples(count);
    Vectorized([bytes, to = std::span(samples)] {
      for (size_t i = 0; i < to.size(); ++i) {
        int16_t sample = 0;
        std::memcpy(&sample, bytes + 2 * i, sizeof sample);
        to[i] = sample;
      }
    });
    return samples;
  };
  return AudioView{read, header.data_bytes / 2, static_cast<double>(header.rate)};
}

}  // namespace timbre
