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
  ChannelOptions channels{.several_speakers = SeveralSpeakers::kRefuse};
  bool voice_is_given = false;

  void Register(Options& options);
};

struct Decision {
  double score = 0;
  bool is_llr = false;  // Otherwise the score is a cosine.
  std::optional<double> threshold;
  std::optional<double> false_accept_rate;  // That the threshold was set for, if it is the model's.

  std::optional<bool> Accepted() const { return threshold ? std::optional(score >= *threshold) : std::nullopt; }
  // A line: "score", and with a threshold "score accept" or "score reject".
  std::string ToText() const;
  std::string ToJson() const;
};

// A network with its scoring chain, or with plain cosine if it has none. Thread-safe.
class Verifier {
 public:
  // Voice activity is as the chain was fitted, unless `options` give it.
  Verifier(const Model& model, VerifierOptions options, int num_threads = 1);

  const Extractor& Network() const { return extractor_; }
  const VerifierOptions& Choices() const { return options_; }
  const Origin& EmbeddingOrigin() const { return origin_; }
  bool HasChain() const { return stored_.chain.threshold.has_value(); }
  // Throws if the options give other embeddings than it was fitted on.
  const ScoringChain& Chain() const;

  // These embed the speech that they detect, and throw TooLittleSpeech. Stored features are taken whole, by a model
  // with no chain.
  Voiceprint Embed(const std::string& key, Speech speech) const;
  Voiceprint Embed(const Wave& wave) const;
  // Reads all the audio in `input`, which names it in any error.
  Voiceprint Embed(Input input) const;

  // Throws unless `embedding` could be this model's.
  void CheckStored(std::span<const float> embedding) const;

  // A `threshold` replaces the model's. Without one, it throws where the model's threshold does not hold.
  Decision Decide(const Voiceprint& a, const Voiceprint& b, std::optional<double> threshold = {}) const;

 private:
  Voiceprint Finish(PendingUtterance utterance) const;

  VerifierOptions options_;
  Extractor extractor_;
  StoredChain stored_{ScoringChain::Cosine()};
  Origin origin_;
  std::string mismatch_;
};

// Why a chain with no margin for `band` makes no decision there, and the cure.
std::string DescribeUncovered(Band band);

}  // namespace timbre
