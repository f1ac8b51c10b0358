#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace timbre {

// The loss and the number of correct predictions, summed over the chunks that have a label.
struct Tally {
  double loss = 0;
  int64_t correct = 0;
  int64_t chunks = 0;

  Tally& operator+=(const Tally& other) {
    loss += other.loss;
    correct += other.correct;
    chunks += other.chunks;
    return *this;
  }
  double MeanLoss() const { return loss / chunks; }
  double Accuracy() const { return static_cast<double>(correct) / chunks; }
};

inline constexpr const char* kTeacherEmbeddings = "teacher-embeddings";
inline constexpr const char* kTeacherPosteriors = "teacher-posteriors";
inline constexpr const char* kFrameTargets = "frame-targets";

// The tallies of the speaker classifier and of each auxiliary loss. Only the speakers' tally counts `correct`.
struct Tallies {
  Tally speakers;
  std::map<std::string, Tally> heads;

  // The speakers' tally, or if that is empty the teacher's or the frame targets'.
  const Tally& Main() const {
    for (const char* name : {kTeacherEmbeddings, kTeacherPosteriors, kFrameTargets}) {
      if (speakers.chunks == 0 && heads.contains(name)) return heads.at(name);
    }
    return speakers;
  }

  Tallies& operator+=(const Tallies& other) {
    speakers += other.speakers;
    for (const auto& [name, tally] : other.heads) heads[name] += tally;
    return *this;
  }
};

}  // namespace timbre
