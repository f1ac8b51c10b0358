#pragma once

#include <optional>
#include <string>

#include "decide/stored_chain.h"
#include "decide/voiceprint.h"
#include "extract/utterance.h"

namespace timbre {

// With less speech than this there is no decision.
inline constexpr double kMinSpeechSeconds = 0.5;

struct VerifierOptions {
  ExtractorOptions extractor;
  SelectionOptions selection;
  ChannelOptions channels{.several_speakers = ChannelPolicy::kRefuse};
  bool vad_is_given = false;

  void Register(Options& options);
};

struct Decision {
  double score = 0;
  bool is_llr = false;  // Otherwise the score is a cosine.
  std::optional<double> threshold;
  std::optional<double> false_accept_rate;  // The rate that the model's threshold was set for, if that is in use.

  std::optional<bool> Accepted() const { return threshold ? std::optional(score >= *threshold) : std::nullopt; }
  // Returns one line: "score", or with a threshold "score accept" or "score reject".
  std::string ToText() const;
  std::string ToJson() const;
};

// Verifies speakers: embeds speech, and scores two embeddings by the model's chain, or else by cosine. Thread-safe.
class Verifier {
 public:
  // The VAD options are those that the chain was fitted with, unless `options` give others.
  Verifier(const Model& model, VerifierOptions options, int num_threads = 1);

  const Extractor& Network() const { return extractor_; }
  const VerifierOptions& EffectiveOptions() const { return options_; }
  const Origin& EmbeddingOrigin() const { return origin_; }
  bool HasChain() const { return stored_.chain.threshold.has_value(); }
  // Throws if the options would give other embeddings than the chain was fitted on.
  const ScoringChain& Chain() const;

  // Embed uses only detected speech, and may throw TooLittleSpeech. Stored features are embedded whole, and only if the
  // model has no chain.
  Voiceprint Embed(const std::string& key, Speech speech) const;
  Voiceprint Embed(const Wave& wave) const;
  // Reads all the audio in `input`. Any error names the input.
  Voiceprint Embed(Input input) const;

  // Throws unless `embedding` could be this model's.
  void CheckStored(std::span<const float> embedding) const;

  // A given `threshold` replaces the model's. Otherwise, throws if the model's threshold is not valid for this audio.
  Decision Decide(const Voiceprint& a, const Voiceprint& b, std::optional<double> threshold = {}) const;

 private:
  Voiceprint Finish(PendingUtterance utterance) const;

  VerifierOptions options_;
  Extractor extractor_;
  StoredChain stored_{ScoringChain::Cosine()};
  Origin origin_;
  std::string mismatch_;
};

// Returns a message that says why a chain with no margin for `band` makes no decision, and what to do.
std::string DescribeUncalibratedBand(Band band);

}  // namespace timbre
