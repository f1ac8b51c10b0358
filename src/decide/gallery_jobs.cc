#include "decide/gallery_jobs.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "backend/vectors/cosine.h"
#include "base/log.h"
#include "corpus/names.h"
#include "decide/gallery.h"

namespace timbre {

namespace {

// Without the lock, one of two concurrent jobs would overwrite the other's changes.
Descriptor LockGallery(const std::string& path) {
  const fs::path file = fs::weakly_canonical(path);
  std::optional<Descriptor> lock = OpenLocked(file.parent_path() / Format(".{}.lock", file.filename().string()));
  if (!lock) throw Error("another job is changing {}. Wait for it", Quote(path));
  return std::move(*lock);
}

// True if the two voiceprints differ only by rounding. A stored embedding has no duration to compare.
bool IsSameAudio(const Voiceprint& a, const Voiceprint& b) {
  return (std::abs(a.seconds - b.seconds) < 1e-2 || a.seconds == 0 || b.seconds == 0) &&
         Dot(UnitLength(a.embedding), UnitLength(b.embedding)) > 0.999;
}

// Joins the name's words with '_', so that a line of identify-speaker can be split at its spaces.
std::string StoredName(std::string_view typed) {
  std::string name;
  for (const std::string_view word : Split(typed)) name += Format("{}{}", name.empty() ? "" : "_", word);
  if (name.empty() || Lowercase(name) == kUnknownSpeaker)
    throw Error("a speaker cannot be named {}. Use another name", Quote(typed));
  return name;
}

// Adds utterances to a gallery, each in a time that does not grow with the gallery.
class Enrolment {
 public:
  explicit Enrolment(Gallery& gallery) : gallery_(gallery) {
    for (const auto& [name, prints] : gallery.speakers) {
      spellings_.Add(name);
      for (const auto& [key, print] : prints) speakers_of_key_[key].push_back(name);
    }
  }

  // An earlier utterance with the same key is replaced only if it is the same audio.
  void Add(const std::string& name, const std::string& key, const Voiceprint& print) {
    if (!gallery_.speakers.contains(name)) spellings_.RequireSameSpelling(name);
    RemoveFromOtherSpeakers(name, key, print);
    std::map<std::string, Voiceprint>& prints = gallery_.speakers[name];
    std::string place = key;
    for (int copy = 2; prints.contains(place) && !IsSameAudio(prints[place], print); ++copy)
      place = Format("{}#{}", key, copy);
    ++(prints.insert_or_assign(place, print).second ? added_ : replaced_);
  }

  std::string Describe() const { return Format("added {} utterances and replaced {}", added_, replaced_); }

 private:
  // An utterance that is enrolled again under another name is taken to have been mislabelled before.
  void RemoveFromOtherSpeakers(const std::string& name, const std::string& key, const Voiceprint& print) {
    std::erase_if(speakers_of_key_[key], [&](const std::string& other) {
      std::map<std::string, Voiceprint>& prints = gallery_.speakers.at(other);
      if (other == name || !IsSameAudio(prints.at(key), print)) return false;
      Warn("{} was enrolled as {}, and is now {}", Quote(key), Quote(other), Quote(name));
      prints.erase(key);
      if (prints.empty()) gallery_.speakers.erase(other);
      return true;
    });
  }

  Gallery& gallery_;
  NameSpellingChecker spellings_;
  std::unordered_map<std::string, std::vector<std::string>> speakers_of_key_;  // As before this job.
  int64_t added_ = 0;
  int64_t replaced_ = 0;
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
  const Origin& origin = verifier.EmbeddingOrigin();
  Gallery gallery = fs::exists(gallery_path) ? Gallery::Read(gallery_path) : Gallery{origin};
  WithContext(gallery_path, [&] { gallery.RequireModel(verifier); });
  if (gallery.origin.weights == origin.weights) gallery.origin.graph = origin.graph;
  if (!origin.extraction.contains("detect-speech")) gallery.origin.extraction.erase("detect-speech");
  Enrolment enrolment(gallery);
  ForEachVoiceprint(verifier, options, speech, [&](const std::string& key, const Voiceprint& print) {
    if (utt2spk && !utt2spk->Has(key))
      throw Error("{} has no line for {}. Add one", Quote(utt2spk->Name()), Quote(key));
    const std::string& unlisted_name = options.speaker.empty() ? key : options.speaker;
    enrolment.Add(StoredName(utt2spk ? utt2spk->Find(key)->value : unlisted_name), key, print);
  });
  gallery.Write(gallery_path);
  Log("{}. {} has {} speakers", enrolment.Describe(), gallery_path, gallery.speakers.size());
}

void RemoveSpeakers(const std::vector<std::string>& names, const std::string& gallery_path) {
  const Descriptor lock = LockGallery(gallery_path);
  Gallery gallery = Gallery::Read(gallery_path);
  for (const std::string& name : names) {
    if (gallery.speakers.erase(StoredName(name)) == 0)
      throw Error("{} has no speaker {}. --list names them", Quote(gallery_path), Quote(name));
  }
  gallery.Write(gallery_path);
}

std::string ListSpeakers(const std::string& gallery_rxfilename) {
  std::string text;
  for (const auto& [name, prints] : Gallery::Read(gallery_rxfilename).speakers) {
    double seconds = 0;
    for (const auto& [key, print] : prints) seconds += print.seconds;
    text += Format("{} {} {:.1f}\n", name, prints.size(), seconds);
  }
  return text;
}

void IdentificationOptions::Register(Options& options) {
  options.Add("top", &top, "How many of the best matches to list", {0});
  options.Add("threshold", &threshold, "A best score below this is unknown; by default the model's, plus ln(speakers)");
  VoiceprintOptions::Register(options);
}

void Identify(const Model& model, const IdentificationOptions& options, const std::string& gallery_rxfilename,
              const std::string& speech, const std::string& wxfilename) {
  const Verifier verifier(model, options.verifier, options.job.num_threads);
  const SpeakerIdentifier identifier(verifier, gallery_rxfilename, options.threshold, options.job.num_threads);
  const std::vector<std::string>& names = identifier.Speakers();
  // With no scores, a line looks like one of utt2spk.
  Output output(wxfilename, {"a list of identified speakers",
                             options.top == 0 ? R"([^\x00- ]+ [^\x00- /]+( \S+ -?\d+\.\d{4})*\n)"
                                              : R"([^\x00- ]+ (unknown|[^\x00- ]+( \S+ -?\d+\.\d{4})+)\n)"});
  const auto identify = [&](const std::string& key, const Voiceprint& print) {
    const std::vector<SpeakerIdentifier::Match> matches = identifier.Matches(key, print);
    std::vector<size_t> order(matches.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return matches[i].score; });
    output.Write(Format("{} {}", key, matches[order[0]].is_accepted ? names[order[0]] : kUnknownSpeaker));
    order.resize(std::min<size_t>(options.top, order.size()));
    for (const size_t i : order) output.Write(Format(" {} {:.4f}", names[i], matches[i].score));
    output.Write("\n");
  };
  ForEachVoiceprint(verifier, options, speech, identify, [&](const std::string& key, const std::string& reason) {
    Warn("{}: {}", Quote(key), reason);
    output.Write(Format("{} {}\n", key, kUnknownSpeaker));
  });
  output.Commit();
}

}  // namespace timbre
