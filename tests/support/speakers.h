// Embeddings with a known distribution.
#pragma once

#include <cstdint>
#include <string>

namespace timbre {

// A speaker is drawn with the deviation `between` in each dimension, and its utterances around it with 1. With
// `skewed`, one fixed matrix and offset then apply to all, so that no covariance is diagonal.
struct Population {
  int speakers = 60;
  int utterances = 6;
  int more_utterances = 0;  // Speaker s has s % (this + 1) more.
  int dim = 8;
  double between = 1;
  bool skewed = true;
  int first_speaker = 0;
  double scale = 1;

  // x.ark with the keys "s0-0", "s0-1" and so on, utt2spk and spk2utt.
  void Write(const std::string& dir) const;
};

// A file of all pairs in a utt2spk, with labels.
void WriteAllPairs(const std::string& utt2spk, const std::string& path);

// The number after `key` in the text, as in a line of figures or in JSON.
double NumberAfter(const std::string& text, const std::string& key);

// Over the last fields of two score files, relative to the score or to 1. Infinite unless the keys agree.
double LargestScoreError(const std::string& scores, const std::string& other_scores);

}  // namespace timbre
