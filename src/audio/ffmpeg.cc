#include "audio/ffmpeg.h"

#include <sys/mman.h>

#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

AudioSource DecodeWithFfmpeg(const AudioSource& source) {
  static const bool installed = std::system("command -v ffmpeg >/dev/null") == 0;
  if (!installed) throw Error("any other format, such as m4a, needs FFmpeg. Install it and put ffmpeg on PATH");
  std::string path = source.path;
  Descriptor copy;
  // Containers such as m4a need a file of their own to seek in.
  if (source.bytes || source.offset > 0) {
    copy = Descriptor(memfd_create("audio", MFD_CLOEXEC));
    const std::string bytes = SourceBytes(source).Text(0, source.size);
    if (write(copy.Get(), bytes.data(), bytes.size()) != source.size)
      throw Error("cannot hand it to FFmpeg: {}", SystemErrorText());
    path = Format("/proc/{}/fd/{}", getpid(), copy.Get());
  }
  Input decoded = Input::FromOwnCommand(
      Format("ffmpeg -nostdin -v quiet -xerror -protocol_whitelist file -i {} -vn -c:a pcm_f32le -f wav -",
             ShellQuote("file:" + path)));
  try {
    AudioSource wav = RestOfPipe(decoded);
    wav.name = source.name;
    wav.excerpt = source.excerpt;
    return wav;
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with("cannot copy")) throw;
    throw Error("FFmpeg cannot read it either");
  }
}

}  // namespace timbre
