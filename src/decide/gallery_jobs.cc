#include "decide/gallery_jobs.h"

#include <ranges>

#include "base/json.h"
#include "base/log.h"
#include "decide/enrolment.h"
#include "decide/identifier.h"

namespace timbre {

namespace {

// Writes identify-speaker's lines.
class IdentificationWriter {
 public:
  IdentificationWriter(const std::string& wxfilename, const IdentificationOptions& options,
                       const std::vector<std::string>& names)
      : options_(options),
        names_(names),
        output_(wxfilename, {"a list of identified speakers", FirstLinePattern(options)}) {}

  // `best` is empty for an utterance that could not be scored.
  void Write(const std::string& key, const std::vector<SpeakerIdentifier::Match>& best) {
    const std::string* speaker = !best.empty() && best[0].is_accepted ? &names_[best[0].speaker] : nullptr;
    const auto listed = best | std::views::take(options_.top);
    if (options_.as_json) {
      json::array matches;
      for (const auto& match : listed)
        matches.emplace_back(json::object{{"speaker", names_[match.speaker]}, {"score", match.score}});
      output_.Write(
          json::serialize(json::object{{"key", key},
                                       {"speaker", speaker != nullptr ? json::value(*speaker) : json::value()},
                                       {"matches", matches}}));
    } else {
      output_.Write(Format("{} {}", key, speaker != nullptr ? *speaker : kUnknownSpeaker));
      for (const auto& match : listed) output_.Write(Format(" {} {:.4f}", names_[match.speaker], match.score));
    }
    output_.Write("\n");
  }

  void Commit() { output_.Commit(); }

 private:
  static const char* FirstLinePattern(const IdentificationOptions& options) {
    if (options.as_json) return R"(\{"key":")";
    // With no scores, a line looks like one of utt2spk.
    return options.top == 0 ? R"([^\x00- ]+ [^\x00- /]+( \S+ -?\d+\.\d{4})*\n)"
                            : R"([^\x00- ]+ (unknown|[^\x00- ]+( \S+ -?\d+\.\d{4})+)\n)";
  }

  const IdentificationOptions& options_;
  const std::vector<std::string>& names_;
  Output output_;
};

}  // namespace

void EnrolmentOptions::Register(Options& options) {
  options.Add("utt2spk", &utt2spk,
              "List of each utterance's speaker; by default the data directory's, or else the keys");
  options.Add("speaker", &speaker, "The one speaker of all the speech");
  VoiceprintOptions::Register(options);
}

void Enroll(const Model& model, const EnrolmentOptions& options, const std::string& speech,
            const std::string& gallery_path) {
  if (!options.speaker.empty() && !options.utt2spk.empty()) throw UsageError("give --speaker or --utt2spk, not both");
  if (IsDirectory(speech)) RequireDataDir(speech);
  std::optional<Script> utt2spk;
  if (options.speaker.empty() && (!options.utt2spk.empty() || IsDirectory(speech)))
    utt2spk = ReadList(options.utt2spk.empty() ? speech + "/utt2spk" : options.utt2spk);
  const bool is_one_file = !IsSpecifier(speech) && !IsDirectory(speech);
  if (!utt2spk && options.speaker.empty() && is_one_file) {
    if (IsPath(speech) && !fs::exists(speech)) throw Error("there is no data directory or recording {}", Quote(speech));
    throw UsageError("one recording needs --speaker=NAME");
  }

  const Descriptor lock = LockGallery(gallery_path);
  const Verifier verifier(model, options.verifier, options.job.num_threads);
  verifier.Chain();  // Throws if the options do not fit the scoring chain.
  Gallery gallery = fs::exists(gallery_path) ? Gallery::Read(Input(gallery_path)) : Gallery{verifier.EmbeddingOrigin()};
  WithContext(gallery_path, [&] { gallery.RequireModel(verifier); });
  Enrolment enrolment(gallery, verifier);
  const auto enrol = [&](const std::string& key, const Voiceprint& print) {
    if (utt2spk && !utt2spk->Has(key))
      throw Error("{} has no line for {}. Add one", Quote(utt2spk->Name()), Quote(key));
    const std::string& unlisted_name = options.speaker.empty() ? key : options.speaker;
    enrolment.Add(utt2spk ? utt2spk->Find(key)->value : std::string_view(unlisted_name), key, print);
  };
  ForEachVoiceprint(verifier, options, speech, {enrol});
  gallery.Write(gallery_path);
  Log("{}. {} has {} speakers", enrolment.Describe(), gallery_path, gallery.speakers.size());
}

void RemoveSpeakers(const std::vector<std::string>& names, const std::string& gallery_path) {
  const Descriptor lock = LockGallery(gallery_path);
  Gallery gallery = Gallery::Read(Input(gallery_path));
  for (const std::string& name : names) {
    if (!RemoveSpeaker(gallery, name))
      throw Error("{} has no speaker {}. --list names them", Quote(gallery_path), Quote(name));
  }
  gallery.Write(gallery_path);
}

std::string ListSpeakers(const std::string& gallery_rxfilename) {
  std::string text;
  for (const auto& [name, prints] : Gallery::Read(Input(gallery_rxfilename)).speakers) {
    double seconds = 0;
    for (const auto& [key, print] : prints) seconds += print.seconds;
    text += Format("{} {} {:.1f}\n", name, prints.size(), seconds);
  }
  return text;
}

void IdentificationOptions::Register(Options& options) {
  options.Add("top", &top, "How many of the best matches to list", {0});
  options.Add("threshold", &threshold, "A best score below this is unknown; by default the model's, plus ln(speakers)");
  options.Add("json", &as_json, "Print one JSON object on a line for each utterance");
  VoiceprintOptions::Register(options);
}

void Identify(const Model& model, const IdentificationOptions& options, const std::string& gallery_rxfilename,
              const std::string& speech, const std::string& wxfilename) {
  const Verifier verifier(model, options.verifier, options.job.num_threads);
  const auto identifier = SpeakerIdentifier::Read(verifier, gallery_rxfilename, options.job.num_threads);
  const std::vector<std::string>& names = identifier.Speakers();
  if (!options.threshold && verifier.HasChain()) {
    Log("a name takes a score of {:.2f}: the model's threshold of {:.2f}, raised for {} speakers. --threshold sets "
        "another",
        identifier.Threshold({}), *verifier.Chain().threshold, names.size());
  }
  IdentificationWriter output(wxfilename, options, names);
  const auto identify = [&](const std::string& key, const Voiceprint& print) {
    output.Write(key, identifier.Best(key, print, options.top, options.threshold));
  };
  const auto skip = [&](const std::string& key, const std::string& reason) {
    Warn("{}: {}", Quote(key), reason);
    output.Write(key, {});
  };
  ForEachVoiceprint(verifier, options, speech, {identify, skip});
  output.Commit();
}

}  // namespace timbre
