#include "audio/decoder.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "audio/container.h"
#include "audio/ffmpeg.h"
#include "base/log.h"

namespace timbre {

std::mutex& SndfileOpenMutex() {
  static std::mutex mutex;
  return mutex;
}

// libsndfile over a source's bytes.
class Decoder::File {
 public:
  explicit File(const AudioSource& source) : bytes_(source) {
    if (source.size == 0) throw Error("it is empty");
    CheckContainer(bytes_);
    SF_VIRTUAL_IO callbacks{.get_filelen = [](void* file) { return Self(file).bytes_.Size(); },
                            .seek = SeekBytes,
                            .read = ReadBytes,
                            .write = nullptr,
                            .tell = [](void* file) { return Self(file).byte_position_; }};
    const std::scoped_lock lock(SndfileOpenMutex());
    handle_.reset(sf_open_virtual(&callbacks, SFM_READ, &info_, this));
    if (!handle_) failure_ = sf_strerror(nullptr);
  }

  // What libsndfile cannot open goes through FFmpeg.
  static std::unique_ptr<File> Open(const AudioSource& source) {
    auto file = std::make_unique<File>(source);
    if (file->handle_) return file;
    return WithContext(Format("it is not audio in a format that libsndfile knows, or is damaged ({})", file->failure_),
                       [&] {
                         auto decoded = std::make_unique<File>(DecodeWithFfmpeg(source));
                         if (!decoded->handle_) throw Error("FFmpeg finds no audio in it");
                         return decoded;
                       });
  }

  const SF_INFO& Info() const { return info_; }
  int64_t Position() const { return position_; }
  bool IsMp3() const { return (info_.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG; }
  bool DeclaresLength() const { return IsMp3() ? Mp3DeclaresLength(bytes_) : info_.frames != SF_COUNT_MAX; }

  // Up to `count` samples from `first` on; fewer if the data end.
  Vector Read(int64_t first, int64_t count, int channel) {
    constexpr int64_t kBlockFrames = 16384;
    constexpr int64_t kMostReserved = int64_t{1} << 24;
    Vector samples;
    if (first != position_ && sf_seek(handle_.get(), first, SEEK_SET) != first) return samples;
    samples.reserve(std::min(count, kMostReserved));
    const int64_t channels = info_.channels;
    Vector block(std::min(count, kBlockFrames) * channels);
    while (std::ssize(samples) < count) {
      const int64_t done = std::ssize(samples);
      const int64_t got = sf_readf_float(handle_.get(), block.data(), std::min(kBlockFrames, count - done));
      if (got <= 0) break;
      samples.resize(done + got);
      for (int64_t i = 0; i < got; ++i) {
        const float* frame = &block[i * channels];
        samples[done + i] =
            kFullScale * (channel >= 0 ? frame[channel] : std::accumulate(frame, frame + channels, 0.0F) / channels);
      }
      if (sf_error(handle_.get()) != SF_ERR_NO_ERROR)
        throw Error("it is damaged or cut short ({}). Copy it again", sf_strerror(handle_.get()));
    }
    position_ = first + std::ssize(samples);
    return samples;
  }

 private:
  static File& Self(void* file) { return *static_cast<File*>(file); }

  static sf_count_t SeekBytes(sf_count_t offset, int whence, void* file) {
    File& self = Self(file);
    if (whence == SEEK_CUR) offset += self.byte_position_;
    if (whence == SEEK_END) offset += self.bytes_.Size();
    return self.byte_position_ = offset;
  }

  static sf_count_t ReadBytes(void* destination, sf_count_t count, void* file) {
    File& self = Self(file);
    const int64_t got = self.bytes_.Read(self.byte_position_, count, static_cast<char*>(destination));
    self.byte_position_ += got;
    return got;
  }

  SourceBytes bytes_;
  sf_count_t byte_position_ = 0;
  int64_t position_ = 0;
  SF_INFO info_{};
  std::string failure_;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> handle_{nullptr, sf_close};
};

namespace {

[[noreturn]] void ThrowCutShort(int64_t declared, int64_t present) {
  throw Error("it is cut short: its header declares {} samples, but the data end at {}. Copy it again", declared,
              present);
}

constexpr int64_t kBlockSamples = int64_t{1} << 20;

}  // namespace

// Float files may exceed full scale; some hold 16-bit values. Far beyond that, a frame's power would overflow.
void RequireSaneSamples(const Vector& samples) {
  constexpr float kLoudest = 1e14F;
  int bad = 0;
  for (const float sample : samples) bad |= static_cast<int>(!(std::abs(sample) < kLoudest));
  if (bad != 0) throw Error("it holds samples that are NaN, infinite or absurdly large");
}

void RequireUsableRate(double rate) {
  constexpr int kLowest = 1000;
  constexpr int kHighest = std::numeric_limits<int>::max();
  if (!(rate >= kLowest)) throw Error("it has a rate of {} Hz, below the limit of {}", rate, kLowest);
  if (rate > kHighest) throw Error("it has a rate of {} Hz, above the limit of {}", rate, kHighest);
}

void ChannelOptions::Register(Options& options) {
  options.Add("channel", &channel, "Channel to read, from 0; -1 takes the first, with a warning if there are more",
              {-1});
  options.Add("mix-channels", &mix, "Read the mean of all channels");
}

Decoder::Decoder(const AudioSource& source, const ChannelOptions& options)
    : name_(Quote(source.name)), source_(source) {
  WithContext(name_, [&] {
    file_ = File::Open(source);
    rate_ = file_->Info().samplerate;
    RequireUsableRate(rate_);
    ChooseChannel(source.excerpt.channel, options);
    int64_t length = file_->Info().frames;
    if (file_->IsMp3() || !file_->DeclaresLength()) {
      const int64_t present = MeasureByDecoding();
      if (file_->DeclaresLength() && present < length) ThrowCutShort(length, present);
      length = present;
    }
    if (length == 0) throw Error("it holds no samples");
    std::tie(begin_, end_) = SpanOf(source.excerpt, length, rate_);
  });
}

Decoder::~Decoder() = default;

int64_t Decoder::MeasureByDecoding() {
  constexpr int64_t kMostHeld = int64_t{1} << 24;
  decoded_ = file_->Read(0, kMostHeld, channel_);
  in_order_ = std::ssize(decoded_) == kMostHeld;
  if (!in_order_) return std::ssize(decoded_);
  decoded_ = Vector();
  while (!file_->Read(file_->Position(), kBlockSamples, channel_).empty()) {
  }
  return file_->Position();
}

Vector Decoder::ReadInOrder(int64_t first, int64_t count) {
  if (first < file_->Position()) file_ = File::Open(source_);
  while (first > file_->Position()) {
    if (file_->Read(file_->Position(), std::min(kBlockSamples, first - file_->Position()), channel_).empty()) return {};
  }
  return file_->Read(first, count, channel_);
}

void Decoder::ChooseChannel(int excerpt_channel, const ChannelOptions& options) {
  const int channels = file_->Info().channels;
  channel_ = excerpt_channel >= 0 ? excerpt_channel : options.channel;
  if (channel_ >= channels) throw Error("there is no channel {}: it has {}, counted from 0", channel_, channels);
  if (channel_ >= 0 || options.mix) return;
  channel_ = 0;
  if (channels > 1 && FirstMention("channels")) {
    Warn("{} has {} channels. Taking the first of this and any like it; see --channel and --mix-channels", name_,
         channels);
  }
}

std::pair<int64_t, int64_t> SpanOf(const Excerpt& excerpt, int64_t length, int rate) {
  constexpr double kMaxOvershootSeconds = 0.5;
  const double seconds = static_cast<double>(length) / rate;
  const double end_seconds = excerpt.end_seconds == -1 ? seconds : excerpt.end_seconds;
  if (excerpt.start_seconds >= seconds || end_seconds > seconds + kMaxOvershootSeconds) {
    throw Error("the segment from {} to {} s runs past the end of the recording, at {:.3f} s", excerpt.start_seconds,
                excerpt.end_seconds, seconds);
  }
  return {std::llround(excerpt.start_seconds * rate), std::min<int64_t>(length, std::llround(end_seconds * rate))};
}

Wave Decoder::Read(int64_t first, int64_t count) {
  first += begin_;
  return WithContext(name_, [&] {
    RequireHoldable(static_cast<double>(count));
    Wave wave{in_order_          ? ReadInOrder(first, count)
              : decoded_.empty() ? file_->Read(first, count, channel_)
                                 : Vector(decoded_.begin() + first, decoded_.begin() + first + count),
              static_cast<double>(rate_)};
    if (std::ssize(wave.samples) < count) ThrowCutShort(file_->Info().frames, first + std::ssize(wave.samples));
    RequireSaneSamples(wave.samples);
    return wave;
  });
}

}  // namespace timbre
