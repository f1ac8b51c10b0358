#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "audio/audio_reader.h"
#include "audio/container.h"

namespace timbre {

// What it takes a pass over a file to learn. The file's segments share it, in whatever order and on whatever thread
// they come. libsndfile reads in place what it can seek in exactly; anything else is decoded once, and kept.
class Recording {
 public:
  // The reader is for one thread.
  static std::pair<std::shared_ptr<Recording>, std::shared_ptr<AudioReader>> Open(const AudioSource& source);

  // The weight of each channel in the whole recording: what `choose` gives, the first time that `use` is asked for.
  Vector ChannelWeights(int use, const std::function<Vector()>& choose);

 private:
  std::shared_ptr<AudioReader> MakeReader(const AudioSource& source);

  std::mutex mutex_;
  std::optional<Stream> first_stream_;
  std::shared_ptr<AudioReader> decoded_;
  std::string failure_;
  std::map<int, Vector> weights_;
};

// Whether a file is in a format of audio, or is video with sound, whatever its name.
bool IsRecording(const std::string& path);

}  // namespace timbre
