#include "decide/verifier.h"

#include <cmath>

#include "base/json.h"
#include "table/dot.h"

namespace timbre {

void VerifierOptions::Register(Options& options) {
  extractor.Register(options);
  options.Add("detect-speech", &selection.detect_speech,
              "Embed only detected speech; false is for a model with no threshold, and audio that is all speech");
  Options vad_options;
  selection.RegisterVad(vad_options);
  for (Options::Option option : vad_options.All()) {
    option.set = [this, set = option.set](std::string_view text) {
      set(text);
      vad_is_given = true;
    };
    options.Add(std::move(option));
  }
  channels.Register(options);
}

std::string Decision::ToText() const {
  if (!threshold) return Format("{:.4f}\n", score);
  return Format("{:.4f} {}\n", score, Accepted() == true ? "accept" : "reject");
}

std::string Decision::ToJson() const {
  json::object root = {{"score", score}, {"scale", is_llr ? "llr" : "cosine"}};
  if (threshold) root.insert({{"threshold", *threshold}, {"decision", Accepted() == true ? "accept" : "reject"}});
  if (false_accept_rate) root["false_accept_rate"] = *false_accept_rate;
  return json::serialize(root) + "\n";
}

Verifier::Verifier(const Model& model, VerifierOptions options, int num_threads)
    : options_(std::move(options)), extractor_(model, options_.extractor, num_threads) {
  SelectionOptions& selection = options_.selection;
  const bool detects = selection.detect_speech.value_or(true);
  if (std::optional<StoredChain> stored = StoredChain::Of(model)) stored_ = std::move(*stored);
  if (HasChain() && !options_.vad_is_given) {
    Settings vad_options = stored_.chain.origin->extraction;
    vad_options.erase("position");
    selection = FromSettings<SelectionOptions>(vad_options);
  }
  selection.detect_speech = detects;
  selection.min_speech_seconds = kMinSpeechSeconds;
  origin_ = OriginOf(model, options_.extractor.position, selection);
  if (!HasChain()) return;
  mismatch_ = detects ? Join(Differences(stored_.chain.origin->extraction, origin_.extraction), "; ")
                      : "detect-speech: true -> false";
}

const ScoringChain& Verifier::Chain() const {
  if (mismatch_.empty()) return stored_.chain;
  throw Error("the model's scoring chain was fitted on other embeddings ({}). Remove that option", mismatch_);
}

Voiceprint Verifier::Finish(PendingUtterance utterance) const {
  return {utterance.Finish(extractor_), utterance.Seconds(), utterance.BandwidthHz()};
}

Voiceprint Verifier::Embed(const std::string& key, Speech speech) const {
  if (HasChain() && std::holds_alternative<Matrix>(speech))
    throw Error(
        "a model with a threshold decides on detected speech, which stored features cannot show. Give the audio");
  SelectionOptions selection = options_.selection;
  // The speech detector needs a pause to compare speech with, which a segment under a second seldom has. A model with
  // no chain promises no false-accept rate, so such a segment is trusted to be speech.
  if (const auto* audio = std::get_if<AudioSource>(&speech); audio != nullptr && !HasChain()) {
    const Excerpt& segment = audio->excerpt;
    if (segment.end_seconds >= 0 && segment.end_seconds - segment.start_seconds < 1) selection.detect_speech = false;
  }
  return Finish({extractor_, selection, key, std::move(speech), options_.channels});
}

Voiceprint Verifier::Embed(const Wave& wave) const { return Finish({extractor_, options_.selection, wave}); }

Voiceprint Verifier::Embed(Input input) const {
  const AudioSource source = Codec<AudioSource>::Read(input);
  input.Close();
  return WithContext(input.Name(), [&] { return Embed({}, source); });
}

void Verifier::CheckStored(std::span<const float> embedding) const {
  if (std::ssize(embedding) != extractor_.Dim())
    throw Error("an embedding has {} numbers, but the model's have {}", embedding.size(), extractor_.Dim());
  if (!AllFinite(embedding)) throw Error("an embedding holds NaN or infinity");
  const double length = std::sqrt(Dot(embedding, embedding));
  Chain().RequireUsualLength(length);
  if (length == 0) throw Error("an embedding is all zeros");
}

Decision Verifier::Decide(const Voiceprint& a, const Voiceprint& b, std::optional<double> threshold) const {
  const ScoringChain& chain = Chain();
  Voiceprints both;
  both.Add("the first", a);
  both.Add("the second", b);
  const PreparedEmbeddings side = both.PrepareFor(chain);
  Decision decision{chain.Score(side, 0, side, 1), HasChain(), threshold};
  if (threshold || !HasChain()) return decision;
  if (!chain.ThresholdHolds(side, 0, side, 1))
    throw Error("no decision: {}", DescribeUncalibratedBand(chain.BandOfTrial(side, 0, side, 1)));
  decision.threshold = chain.threshold;
  decision.false_accept_rate = stored_.false_accept_rate;
  return decision;
}

std::string DescribeUncalibratedBand(Band band) {
  return Format(
      "the speech on both sides has nothing above {} kHz, and the model's threshold is not known to hold for such "
      "audio. Run nnet-deploy on recordings like these",
      kBandTopsHz.at(band) / 1000);
}

}  // namespace timbre
