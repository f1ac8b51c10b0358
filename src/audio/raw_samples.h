// Reads live audio: mono 16-bit samples with no header.
#pragma once

#include <cstring>

#include "base/input.h"
#include "base/text.h"
#include "table/matrix.h"

namespace timbre {

class RawSamples {
 public:
  explicit RawSamples(const std::string& rxfilename) : input_(rxfilename) {}

  const std::string& Name() const { return input_.Name(); }

  // Waits for `count` samples, and gives fewer only at the end.
  Vector Read(int64_t count) {
    for (const std::string_view magic : {"RIFF", "RF64", "fLaC", "OggS", "NIST"}) {
      if (input_.Tell() == 0 && input_.Peek(4) == magic)
        throw Error("{} has a header, but raw samples are expected. Convert it: ffmpeg -i FILE -f s16le -ac 1 -",
                    Quote(Name()));
    }
    const std::string_view bytes = input_.Peek(2 * count);
    if (bytes.size() % 2 != 0) throw Error("{} ends in half a sample", Quote(Name()));
    std::vector<int16_t> samples(bytes.size() / 2);
    std::memcpy(samples.data(), bytes.data(), bytes.size());
    input_.Skip(bytes.size());
    return {samples.begin(), samples.end()};
  }

 private:
  Input input_;
};

}  // namespace timbre
