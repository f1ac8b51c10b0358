#include "corpus/data_dir.h"

#include <map>
#include <memory>

#include "base/file_report.h"
#include "base/random.h"
#include "base/text.h"
#include "corpus/data_lists.h"
#include "corpus/egs.h"
#include "corpus/segments.h"
#include "table/index_checker.h"

namespace timbre {
namespace {

// Throws unless each key of `list` is in `other`.
void RequireKeys(const Script& list, const Script& other, const std::string& dir) {
  for (const ScriptLine& line : list.Lines()) {
    if (!other.Has(line.key)) {
      throw Error("{}: utterance {} is not in {}. Run: fix-data-dir {}", list.Where(line), Quote(line.key),
                  other.Name(), ShellQuote(dir));
    }
  }
}

void AddUtterances(const Script& utt2spk, DataDir& data) {
  if (utt2spk.Lines().empty()) throw Error("{} is empty", utt2spk.Name());
  RequireOneWordValues(utt2spk);
  WarnOfSpeakerOrder(utt2spk);
  std::map<std::string_view, int> numbers;
  for (const ScriptLine& line : utt2spk.Lines()) numbers[line.value];
  for (auto& [name, number] : numbers) {
    number = static_cast<int>(data.speakers.size());
    data.speakers.emplace_back(name);
  }
  data.utterances.reserve(utt2spk.Lines().size());
  for (const ScriptLine& line : utt2spk.Lines())
    data.utterances.push_back({.key = std::string(line.key), .speaker = numbers.at(line.value)});
}

void AddUnlabelled(const Script& list, DataDir& data) {
  if (list.Lines().empty()) throw Error("{} is empty", list.Name());
  for (const ScriptLine& line : list.Lines()) {
    data.utterances.push_back({.key = std::string(line.key), .speaker = static_cast<int>(data.speakers.size())});
    data.speakers.emplace_back(line.key);
  }
}

// Sets where each utterance's audio or features are. `utt2spk` is null for unlabelled data.
void LocateInLists(const Script* utt2spk, InputKind kind, DataDir& data) {
  const fs::path dir = data.path;
  data.holds_features = kind == InputKind::kFeatures ||
                        (kind == InputKind::kAuto && !fs::exists(dir / "wav.scp") && fs::exists(dir / "feats.scp"));
  const Script sources(dir / (data.holds_features ? "feats.scp" : "wav.scp"));
  IndexChecker checker(sources.Name());
  for (const ScriptLine& line : sources.Lines()) checker.Check(line);
  ReportInput(dir / "segments");
  const auto segments =
      !data.holds_features && fs::exists(dir / "segments") ? std::make_unique<Script>(dir / "segments") : nullptr;
  const Script& list = segments ? *segments : sources;
  if (utt2spk == nullptr) {
    AddUnlabelled(list, data);
  } else {
    RequireKeys(*utt2spk, list, data.path);
    RequireKeys(list, *utt2spk, data.path);
  }
  for (size_t i = 0; i < data.utterances.size(); ++i) {
    const ScriptLine& entry = list.Lines()[i];
    Utterance& utterance = data.utterances[i];
    utterance.location = entry.value;
    if (!segments) continue;
    WithContext(segments->Where(entry), [&] {
      const Segment segment = Segment::Parse(entry.value);
      utterance.location = FindRecording(sources, segment).value;
      utterance.excerpt = segment.excerpt;
    });
  }
}

}  // namespace

DataDir DataDir::Read(const std::string& path, InputKind kind, bool labels_optional) {
  const bool is_egs = IsEgsDir(path);
  if (is_egs && !EgsInfo::Read(path).finished) throw Error("{} is unfinished. Run nnet-get-egs again", Quote(path));
  RequireFinishedLists(path);
  DataDir data{.path = path};
  if (!fs::exists(fs::path(path) / "utt2spk")) {
    if (!labels_optional || is_egs)
      throw Error("{} is not a data directory: it has no utt2spk. make-data-dir makes one", Quote(path));
    LocateInLists(nullptr, kind, data);
    return data;
  }
  const Script utt2spk(fs::path(path) / "utt2spk");
  AddUtterances(utt2spk, data);
  if (is_egs) {
    LocateInShards(kind, data);
  } else {
    LocateInLists(&utt2spk, kind, data);
  }
  return data;
}

uint64_t DataDir::Fingerprint() const {
  uint64_t hash = StableHash({});
  for (const Utterance& utterance : utterances) {
    const Excerpt& excerpt = utterance.excerpt;
    hash = StableHash(Format("{} {} {} {} {}\n", utterance.key, speakers[utterance.speaker], excerpt.start_seconds,
                             excerpt.end_seconds, excerpt.channel),
                      hash);
    if (utterance.shard >= 0) hash = StableHash(Format("{} {}\n", utterance.shard, utterance.offset), hash);
  }
  return hash;
}

}  // namespace timbre
