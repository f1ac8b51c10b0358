#include "audio/codecs.h"

#include <sndfile.h>
#include <sys/mman.h>

#include <algorithm>

#include "audio/resample.h"
#include "audio/sndfile_reader.h"
#include "base/error.h"

namespace timbre {

namespace {

using Sndfile = std::unique_ptr<SNDFILE, int (*)(SNDFILE*)>;

Sndfile Open(const Descriptor& file, int mode, SF_INFO& info) {
  lseek(file.get(), 0, SEEK_SET);
  const std::scoped_lock lock(SndfileOpenMutex());
  Sndfile handle(sf_open_fd(file.get(), mode, &info, SF_FALSE), sf_close);
  if (!handle) throw Error("libsndfile cannot simulate a codec: {}", sf_strerror(nullptr));
  return handle;
}

}  // namespace

Wave SimulateCodec(const Wave& wave, LossyCodec codec) {
  SF_INFO info{.samplerate = 8000, .channels = 1};
  info.format = SF_FORMAT_WAV | (codec == LossyCodec::kGsm ? SF_FORMAT_GSM610 : SF_FORMAT_ULAW);
  if (codec == LossyCodec::kMp3)
    info = {.samplerate = 16000, .channels = 1, .format = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III};
  Wave result{ConvertRate(wave.samples, wave.rate, info.samplerate), static_cast<double>(info.samplerate)};
  for (float& sample : result.samples) sample = std::clamp(sample, 1 - kFullScale, kFullScale - 1) / kFullScale;

  const Descriptor file(memfd_create("codec", MFD_CLOEXEC));
  {
    const Sndfile writer = Open(file, SFM_WRITE, info);
    if (codec == LossyCodec::kMp3) {
      int mode = SF_BITRATE_MODE_CONSTANT;
      double compression = 0.9;  // From 160 kbit/s at 0 to 8 kbit/s at 1.
      sf_command(writer.get(), SFC_SET_BITRATE_MODE, &mode, sizeof mode);
      sf_command(writer.get(), SFC_SET_COMPRESSION_LEVEL, &compression, sizeof compression);
    }
    sf_writef_float(writer.get(), result.samples.data(), std::ssize(result.samples));
  }
  info = {};
  result.samples.resize(
      sf_readf_float(Open(file, SFM_READ, info).get(), result.samples.data(), std::ssize(result.samples)));
  for (float& sample : result.samples) sample *= kFullScale;
  return result;
}

}  // namespace timbre
