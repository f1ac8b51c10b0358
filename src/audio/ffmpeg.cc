#include "audio/ffmpeg.h"

#include "base/module.h"

namespace timbre {

const Ffmpeg& Ffmpeg::Load() {
  static const Ffmpeg* const ffmpeg = reinterpret_cast<decltype(&TimbreFfmpeg)>(LoadModuleEntry(
      "libtimbre-ffmpeg.so", "TimbreFfmpeg",
      "FFmpeg's libraries, which any format but WAV, FLAC, Ogg and their like needs", Symbols::kPrivate))();
  return *ffmpeg;
}

}  // namespace timbre
