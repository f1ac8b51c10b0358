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

// Opens an audio file, and caches what takes a pass over the file to compute. All segments of the file share one
// Recording, in any order and on any thread. Formats with exact seeking are read in place by libsndfile, and any other
// format is decoded once and kept.
class Recording {
 public:
  // The returned reader must be used by only one thread.
  static std::pair<std::shared_ptr<Recording>, std::shared_ptr<AudioReader>> Open(const AudioSource& source);

  // The channel weights of the whole recording under a selection `rule`. `choose` computes them once for each rule.
  Vector ChannelWeights(int rule, const std::function<Vector()>& choose);

 private:
  std::shared_ptr<AudioReader> MakeReader(const AudioSource& source);

  std::mutex mutex_;
  std::optional<ContainerStream> first_stream_;
  std::shared_ptr<AudioReader> decoded_;
  std::string failure_;
  std::map<int, Vector> weights_;
};

// Whether a file's contents, whatever its name, are audio or video with sound.
bool IsRecording(const std::string& path);

}  // namespace timbre
