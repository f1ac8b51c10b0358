#include "audio/sndfile_reader.h"

#include <sndfile.h>

#include "audio/wave.h"
#include "base/error.h"
#include "base/vectorize.h"

namespace timbre {

std::mutex& SndfileOpenMutex() {
  static std::mutex mutex;
  return mutex;
}

namespace {

class SndfileReaderImpl : public SndfileReader {
 public:
  explicit SndfileReaderImpl(SourceBytes bytes) : bytes_(std::move(bytes)) {
    SF_VIRTUAL_IO callbacks{.get_filelen = [](void* file) { return Self(file).bytes_.Size(); },
                            .seek = SeekBytes,
                            .read = ReadBytes,
                            .write = nullptr,
                            .tell = [](void* file) { return Self(file).byte_position_; }};
    const std::scoped_lock lock(SndfileOpenMutex());
    handle_.reset(sf_open_virtual(&callbacks, SFM_READ, &info_, this));
  }

  bool IsUsable() const {
    return handle_ && (Encoding() < SF_FORMAT_MPEG_LAYER_I || Encoding() > SF_FORMAT_MPEG_LAYER_III);
  }

  int Rate() const override { return info_.samplerate; }
  int NumChannels() const override { return info_.channels; }
  int64_t NumSamples() const override { return info_.frames; }

  // Only decoding shows whether the times in a Vorbis stream have gaps.
  bool CanSeek() const override { return info_.seekable != 0 && DeclaresLength() && Encoding() != SF_FORMAT_VORBIS; }

  Matrix Read(int64_t first, int64_t count) override {
    if (first != position_ && sf_seek(handle_.get(), first, SEEK_SET) != first) ThrowCutShort();
    position_ = first;
    Matrix samples = ReadUpTo(count);
    if (samples.Cols() < count) ThrowCutShort();
    return samples;
  }

  Matrix ReadNext() override {
    Matrix samples = ReadUpTo(16384);
    if (samples.Cols() == 0 && DeclaresLength() && position_ != info_.frames) ThrowCutShort();
    return samples;
  }

 private:
  int Encoding() const { return info_.format & SF_FORMAT_SUBMASK; }
  bool DeclaresLength() const { return info_.frames != SF_COUNT_MAX; }

  // libsndfile reads 16-bit samples with one call and no copy, and floats through a small buffer.
  Matrix ReadUpTo(int64_t count) {
    return Encoding() == SF_FORMAT_PCM_16 ? ReadAs(sf_readf_short, 1, count)
                                          : ReadAs(sf_readf_float, kFullScale, count);
  }

  template <class Sample>
  Matrix ReadAs(sf_count_t (*read)(SNDFILE*, Sample*, sf_count_t), float scale, int64_t count) {
    const int64_t channels = info_.channels;
    const auto interleaved = std::make_unique_for_overwrite<Sample[]>(count * channels);
    const int64_t got = std::max<int64_t>(read(handle_.get(), interleaved.get(), count), 0);
    if (sf_error(handle_.get()) != SF_ERR_NO_ERROR)
      throw Error("it is damaged or cut short ({}). Copy it again", sf_strerror(handle_.get()));
    position_ += got;
    if (channels == 1 && scale == 1)
      return {1, got, Vectorized([&] { return Vector(interleaved.get(), interleaved.get() + got); })};
    Matrix samples(channels, got);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const std::span<float> row = samples.Row(channel);
      for (int64_t i = 0; i < got; ++i) row[i] = scale * interleaved[i * channels + channel];
    }
    return samples;
  }

  [[noreturn]] void ThrowCutShort() const {
    throw Error("it is cut short or damaged: its header declares {} samples, but the data end at {}. Copy it again",
                info_.frames, position_);
  }

  static SndfileReaderImpl& Self(void* file) { return *static_cast<SndfileReaderImpl*>(file); }

  static sf_count_t SeekBytes(sf_count_t offset, int whence, void* file) {
    SndfileReaderImpl& self = Self(file);
    if (whence == SEEK_CUR) offset += self.byte_position_;
    if (whence == SEEK_END) offset += self.bytes_.Size();
    return self.byte_position_ = offset;
  }

  static sf_count_t ReadBytes(void* destination, sf_count_t count, void* file) {
    SndfileReaderImpl& self = Self(file);
    const int64_t got = self.bytes_.Read(self.byte_position_, count, static_cast<char*>(destination));
    self.byte_position_ += got;
    return got;
  }

  SourceBytes bytes_;
  sf_count_t byte_position_ = 0;
  int64_t position_ = 0;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> handle_{nullptr, sf_close};
};

}  // namespace

std::unique_ptr<SndfileReader> SndfileReader::Open(SourceBytes bytes) {
  // libsndfile's MPEG decoder would print its own warnings while opening these files.
  if (const std::string start = bytes.Text(0, 3); start == "ID3" || start.starts_with('\xff')) return nullptr;
  auto reader = std::make_unique<SndfileReaderImpl>(std::move(bytes));
  return reader->IsUsable() ? std::move(reader) : nullptr;
}

}  // namespace timbre
