#pragma once

#include <optional>
#include <string>

#include "backend/chain.h"
#include "extract/utterance.h"

namespace timbre {

struct JudgeOptions {
  ExtractorOptions extractor;
  SelectionOptions selection;
  ChannelOptions channels;
  bool voice_is_given = false;

  void Register(Options& options);
};

// What is kept of an utterance.
struct Voiceprint {
  Vector embedding;
  double seconds = 0;
};

// A row each.
struct Voiceprints {
  std::vector<std::string> keys;
  std::vector<double> seconds;
  Vector values;

  void Add(const std::string& key, const Voiceprint& print);
  int64_t Size() const { return std::ssize(keys); }
  Matrix Rows() const { return {Size(), keys.empty() ? 0 : std::ssize(values) / Size(), values}; }
};

// A network with its scoring chain, or with plain cosine if it has none. Thread-safe.
class Judge {
 public:
  // Voice activity is as the chain was fitted, unless `options` give it.
  Judge(const Model& model, JudgeOptions options, int num_threads = 1);

  const Extractor& Network() const { return extractor_; }
  const JudgeOptions& Choices() const { return options_; }
  // The settings that decide an embedding, beside the weights.
  const Settings& Extraction() const { return extraction_; }
  bool HasChain() const { return chain_.threshold.has_value(); }
  // Throws if the options give other embeddings than it was fitted on.
  const ScoringChain& Chain() const;

  Voiceprint Hear(const std::string& key, Speech speech) const;
  Voiceprint Hear(const Wave& wave) const;
  // All the audio in `input`, which names it in any error.
  Voiceprint Hear(Input input) const;

  Side Prepare(const Voiceprints& prints) const;
  double Compare(const Voiceprint& a, const Voiceprint& b) const;

 private:
  JudgeOptions options_;
  Extractor extractor_;
  ScoringChain chain_ = ScoringChain::Cosine();
  Settings extraction_;
  std::string mismatch_;
};

// "score", and with a threshold "score accept" or "score reject"; or the same in JSON.
std::string DescribeVerdict(double score, std::optional<double> threshold, bool is_calibrated, bool as_json);

}  // namespace timbre
