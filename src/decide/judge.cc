#include "decide/judge.h"

#include "base/json.h"
#include "decide/stored_chain.h"

namespace timbre {

namespace {

Settings ExtractionOf(const Model& model, JudgeOptions options) {
  Options voice;
  options.selection.RegisterVoice(voice);
  Settings settings = options.selection.vad ? voice.Values() : Settings{{"vad", "false"}};
  settings["position"] =
      options.extractor.position.empty() ? model.graph.DefaultPosition() : options.extractor.position;
  return settings;
}

}  // namespace

void JudgeOptions::Register(Options& options) {
  extractor.Register(options);
  Options voice;
  selection.RegisterVoice(voice);
  for (Options::Option option : voice.All()) {
    option.set = [this, set = option.set](std::string_view text) {
      set(text);
      voice_is_given = true;
    };
    options.Add(std::move(option));
  }
  channels.Register(options);
}

void Voiceprints::Add(const std::string& key, const Voiceprint& print) {
  keys.push_back(key);
  seconds.push_back(print.seconds);
  values.insert(values.end(), print.embedding.begin(), print.embedding.end());
}

Judge::Judge(const Model& model, JudgeOptions options, int num_threads)
    : options_(std::move(options)), extractor_(model, options_.extractor, num_threads) {
  std::optional<StoredChain> stored = StoredChain::Of(model);
  if (stored && !options_.voice_is_given) {
    Settings voice = stored->extraction;
    voice.erase("position");
    options_.selection = FromSettings<SelectionOptions>(voice);
  }
  extraction_ = ExtractionOf(model, options_);
  if (!stored) return;
  chain_ = std::move(stored->chain);
  mismatch_ = Join(Differences(stored->extraction, extraction_), "; ");
}

const ScoringChain& Judge::Chain() const {
  if (mismatch_.empty()) return chain_;
  throw Error("the model's scoring chain was fitted on other embeddings ({}). Remove that option", mismatch_);
}

Voiceprint Judge::Hear(const std::string& key, Speech speech) const {
  PendingUtterance utterance(extractor_, options_.selection, key, std::move(speech), options_.channels);
  return {utterance.Finish(extractor_), utterance.Seconds()};
}

Voiceprint Judge::Hear(const Wave& wave) const {
  return {PendingUtterance(extractor_, options_.selection, wave).Finish(extractor_), wave.Seconds()};
}

Voiceprint Judge::Hear(Input input) const {
  const AudioSource source = Codec<AudioSource>::Read(input);
  input.Close();
  return WithContext(input.Name(), [&] { return Hear({}, source); });
}

Side Judge::Prepare(const Voiceprints& prints) const {
  return Chain().Prepare(prints.Rows(), prints.keys, {.seconds = prints.seconds});
}

double Judge::Compare(const Voiceprint& a, const Voiceprint& b) const {
  Voiceprints both;
  for (const Voiceprint* print : {&a, &b}) {
    if (std::ssize(print->embedding) != extractor_.Dim())
      throw Error("an embedding has {} numbers, but the model's have {}", print->embedding.size(), extractor_.Dim());
    if (!AllFinite<float>(print->embedding)) throw Error("an embedding holds NaN or infinity");
    both.Add(print == &a ? "the first" : "the second", *print);
  }
  const Side side = Prepare(both);
  return chain_.Score(side, 0, side, 1);
}

std::string DescribeVerdict(double score, std::optional<double> threshold, bool is_calibrated, bool as_json) {
  const char* decision = !threshold ? "" : score >= *threshold ? "accept" : "reject";
  if (!as_json) return Format("{:.4f}{}{}\n", score, threshold ? " " : "", decision);
  json::object verdict = {{"score", score}, {"scale", is_calibrated ? "llr" : "cosine"}};
  if (threshold) verdict.insert({{"threshold", *threshold}, {"decision", decision}});
  return json::serialize(verdict) + "\n";
}

}  // namespace timbre
