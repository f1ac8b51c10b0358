#include "decide/gallery_jobs.h"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "backend/cosine.h"
#include "base/log.h"
#include "base/tool.h"
#include "corpus/utterance_reader.h"
#include "decide/gallery.h"
#include "feat/feature_job.h"

namespace timbre {

namespace {

namespace fs = std::filesystem;

bool IsDirectory(const std::string& name) {
  std::error_code ignored;
  return fs::is_directory(name, ignored);
}

// Calls `use(key, voiceprint)` in order.
void HearEach(const Judge& judge, const GalleryJobOptions& options, std::string speech,
              const std::function<void(const std::string&, const Voiceprint&)>& use) {
  std::string segments = options.segments;
  if (IsDirectory(speech)) {
    if (!fs::exists(speech + "/wav.scp"))
      throw Error("{} has no wav.scp. make-data-dir makes one from folders of audio", Quote(speech));
    if (segments.empty() && fs::exists(speech + "/segments")) segments = speech + "/segments";
    speech = Format("scp:{}/wav.scp", speech);
  }
  if (!IsSpecifier(speech)) {
    if (!segments.empty()) throw UsageError("--segments needs a table of recordings, such as scp:wav.scp");
    std::string key = speech;
    std::ranges::replace_if(key, [](unsigned char byte) { return byte <= ' '; }, '_');
    return use(key, judge.Hear(Input(speech)));
  }
  UtteranceReader<Speech> reader(speech, segments);
  bool checked = false;
  const auto hear = [&](const std::string& key, Speech item) {
    const bool is_stored = std::holds_alternative<Matrix>(item);
    return std::pair(judge.Hear(key, std::move(item)), is_stored);
  };
  ForEachItem(reader, options.job, hear, [&](const std::string& key, const std::pair<Voiceprint, bool>& heard) {
    if (heard.second && !std::exchange(checked, true))
      CheckStoredFeatures(reader.Specifier().is_script ? reader.Specifier().rxfilename : "",
                          judge.Network().Features());
    use(key, heard.first);
  });
}

// Two changes at once would each lose the other's.
Descriptor LockGallery(const std::string& path) {
  const fs::path file = fs::weakly_canonical(path);
  std::optional<Descriptor> lock = WithContext("cannot write " + Quote(path), [&] {
    return OpenLocked(file.parent_path() / Format(".{}.lock", file.filename().string()));
  });
  if (!lock) throw Error("another job is changing {}. Wait for it", Quote(path));
  return std::move(*lock);
}

// But for rounding.
bool IsSameAudio(const Voiceprint& a, const Voiceprint& b) {
  return std::abs(a.seconds - b.seconds) < 1e-2 && Dot(UnitLength(a.embedding), UnitLength(b.embedding)) > 0.999;
}

// An utterance that comes again under another name was mislabelled before.
void TakeFromOthers(const std::string& name, const std::string& key, const Voiceprint& print, Gallery& gallery) {
  for (auto other = gallery.speakers.begin(); other != gallery.speakers.end();) {
    const auto earlier = other->second.find(key);
    if (other->first != name && earlier != other->second.end() && IsSameAudio(earlier->second, print)) {
      Warn("{} was enrolled as {}, and is now {}", Quote(key), Quote(other->first), Quote(name));
      other->second.erase(earlier);
    }
    other = other->second.empty() ? gallery.speakers.erase(other) : std::next(other);
  }
}

void CheckName(std::string_view name) {
  if (name.find_first_of(kWhitespace) != std::string_view::npos || Lowercase(name) == kUnknownSpeaker)
    throw Error("a speaker cannot be named {}. Use one word, other than \"{}\"", Quote(name), kUnknownSpeaker);
}

}  // namespace

void GalleryJobOptions::Register(Options& options) {
  options.Add("segments", &segments,
              "File of \"utterance recording start end [channel]\" lines that cut the recordings");
  judge.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

void EnrolmentOptions::Register(Options& options) {
  options.Add("utt2spk", &utt2spk,
              "List of each utterance's speaker; by default the data directory's, or else the keys");
  options.Add("speaker", &speaker, "The one speaker of all the speech");
  GalleryJobOptions::Register(options);
}

void Enroll(const Model& model, const EnrolmentOptions& options, const std::string& speech,
            const std::string& gallery_path) {
  if (!options.speaker.empty() && !options.utt2spk.empty()) throw UsageError("give --speaker or --utt2spk, not both");
  std::optional<Script> utt2spk;
  if (options.speaker.empty() && (!options.utt2spk.empty() || IsDirectory(speech)))
    utt2spk = ReadList(options.utt2spk.empty() ? speech + "/utt2spk" : options.utt2spk);
  const bool is_one_file = !IsSpecifier(speech) && !IsDirectory(speech);
  if (!utt2spk && options.speaker.empty() && is_one_file) {
    if (!fs::exists(speech) && speech != "-" && !speech.ends_with('|'))
      throw Error("there is no data directory or recording {}", Quote(speech));
    throw UsageError("one recording needs --speaker=NAME");
  }

  const Descriptor lock = LockGallery(gallery_path);
  const Judge judge(model, options.judge, options.job.num_threads);
  judge.Chain();
  Gallery gallery =
      fs::exists(gallery_path) ? Gallery::Read(gallery_path) : Gallery{IdentityOf(model), judge.Extraction()};
  WithContext(gallery_path, [&] { gallery.RequireModel(model, judge); });
  KeyIndex earlier_keys;
  for (const auto& [name, prints] : gallery.speakers) {
    for (const auto& [key, print] : prints) earlier_keys.Add(key);
  }
  int64_t added = 0;
  int64_t replaced = 0;
  HearEach(judge, options, speech, [&](const std::string& key, const Voiceprint& print) {
    if (utt2spk && !utt2spk->Has(key))
      throw Error("{} has no line for {}. Add one", Quote(utt2spk->Name()), Quote(key));
    const std::string name(utt2spk ? utt2spk->Find(key)->value : options.speaker.empty() ? key : options.speaker);
    CheckName(name);
    if (earlier_keys.Find(key) >= 0) TakeFromOthers(name, key, print, gallery);
    std::map<std::string, Voiceprint>& prints = gallery.speakers[name];
    // A file's name, such as "-", may stand for other audio each time.
    std::string place = key;
    for (int copy = 2; is_one_file && prints.contains(place) && !IsSameAudio(prints[place], print); ++copy)
      place = Format("{}#{}", key, copy);
    ++(prints.insert_or_assign(place, print).second ? added : replaced);
  });
  gallery.Write(gallery_path);
  Log("added {} utterances and replaced {}. {} has {} speakers", added, replaced, gallery_path,
      gallery.speakers.size());
}

void RemoveSpeakers(const std::vector<std::string>& names, const std::string& gallery_path) {
  const Descriptor lock = LockGallery(gallery_path);
  Gallery gallery = Gallery::Read(gallery_path);
  for (const std::string& name : names) {
    if (gallery.speakers.erase(name) == 0)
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
  GalleryJobOptions::Register(options);
}

void Identify(const Model& model, const IdentificationOptions& options, const std::string& gallery_rxfilename,
              const std::string& speech, const std::string& wxfilename) {
  const Judge judge(model, options.judge, options.job.num_threads);
  const Identifier identifier(judge, model, gallery_rxfilename, options.threshold, options.job.num_threads);
  const std::vector<std::string>& names = identifier.Speakers();
  Output output(wxfilename);
  HearEach(judge, options, speech, [&](const std::string& key, const Voiceprint& print) {
    const std::vector<double> scores = identifier.Scores(key, print);
    std::vector<size_t> order(scores.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return scores[i]; });
    output.Write(Format("{} {}", key, scores[order[0]] >= identifier.Threshold() ? names[order[0]] : kUnknownSpeaker));
    order.resize(std::min<size_t>(options.top, order.size()));
    for (const size_t i : order) output.Write(Format(" {} {:.4f}", names[i], scores[i]));
    output.Write("\n");
  });
  output.Commit();
}

}  // namespace timbre
