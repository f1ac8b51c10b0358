#include "corpus/data_lists.h"

#include <algorithm>
#include <list>
#include <set>

#include "base/file_report.h"
#include "base/log.h"
#include "base/text.h"

namespace timbre {
namespace {

constexpr const char* kFeatureRecord = "feats.conf";
// While a directory's lists are replaced one by one, this file names the folder that has the earlier ones.
constexpr const char* kUnfinished = ".unfinished";

// Names with a further dot or a tilde, such as utt2spk.old, are users' copies.
bool IsListName(const std::string& name) {
  static const std::set<std::string> kFixed = {"wav.scp", "segments", "feats.scp", "vad.scp", "cmvn.scp", "text"};
  return kFixed.contains(name) ||
         ((name.starts_with("utt2") || name.starts_with("spk2") || name.starts_with("reco2")) &&
          name.find_first_of(".~ ") == std::string::npos);
}

std::set<std::string> ListNamesIn(const fs::path& dir) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(dir)) {
    if (!entry.is_directory() && IsListName(entry.path().filename())) names.insert(entry.path().filename());
  }
  return names;
}

bool SameBytes(const std::string& path, const std::string& other_path) {
  Input input = Input::OpenFile(path);
  Input other = Input::OpenFile(other_path);
  if (input.Size() != other.Size()) return false;
  while (!input.AtEnd()) {
    const std::string_view bytes = input.PeekSome();
    if (bytes != other.Peek(bytes.size())) return false;
    other.Skip(bytes.size());
    input.Skip(bytes.size());
  }
  return true;
}

// Copies the named lists to a new backup folder, and returns its path relative to `dir`.
fs::path BackUp(const fs::path& dir, const std::set<std::string>& names) {
  fs::path backup = dir / ".backup";
  for (int number = 2; fs::exists(backup); ++number) backup = dir / Format(".backup/{}", number);
  MakeDirectories(backup);
  for (const std::string& name : names) fs::copy_file(dir / name, backup / name);
  Log("the earlier lists are in {}", backup.string());
  return backup.lexically_relative(dir);
}

void WriteSpeakers(const SpeakerMap& speakers, Output& output) {
  for (const auto& [speaker, utterances] : speakers) {
    output.Write(speaker);
    for (const std::string_view utterance : utterances) {
      output.Write(" ");
      output.Write(utterance);
    }
    output.Write("\n");
  }
}

}  // namespace

DataLists DataLists::Read(const std::string& dir, bool lenient) {
  fs::path root = dir;
  const std::string earlier = fs::exists(root / kUnfinished) ? Input::OpenFile(root / kUnfinished).ReadRest() : "";
  if (!earlier.empty()) {
    root /= earlier;
    Log("a tool was killed while it changed {}, so its earlier lists are read", Quote(dir));
  } else {
    RequireFinishedLists(dir);
  }
  if (!fs::exists(root / "utt2spk"))
    throw Error("{} is not a data directory: it has no utt2spk. make-data-dir makes one", Quote(dir));
  ReportInput(root / "segments");
  DataLists data;
  data.dir_ = dir;
  for (const std::string& name : ListNamesIn(root)) {
    if (name != "spk2utt")
      data.Set(name, Script(root / name, {.empty_values = name == "text", .repeated_lines = lenient}));
  }
  RequireOneWordValues(data.At("utt2spk"));
  if (fs::exists(root / kFeatureRecord)) data.feature_record = Input::OpenFile(root / kFeatureRecord).ReadRest();
  return data;
}

void DataLists::Write(const std::string& dir) const {
  if (Utterances().empty()) throw Error("no utterance is left for {}, so nothing was written", Quote(dir));
  const fs::path root = dir;
  MakeDirectories(dir);
  std::set<std::string> earlier = ListNamesIn(root);
  if (fs::exists(root / kFeatureRecord)) earlier.insert(kFeatureRecord);
  std::set<std::string> gone = earlier;
  bool changes = false;
  std::list<Output> outputs;
  const auto add = [&](const std::string& name, const std::function<void(Output&)>& write) {
    // A symbolic link is replaced, not followed: it leads into another data directory, which must not change.
    Output& output = outputs.emplace_back(root / name, FileKind(), Output::Links::kReplace);
    write(output);
    output.Sync();
    if (gone.erase(name) > 0) changes |= !SameBytes(root / name, output.TemporaryPath());
  };
  for (const auto& [name, list] : lists_) add(name, [&](Output& output) { list.Write(output); });
  add("spk2utt", [&](Output& output) { WriteSpeakers(Speakers(), output); });
  if (!feature_record.empty()) add(kFeatureRecord, [&](Output& output) { output.Write(feature_record); });

  // A killed run has already made its backup. The marker file is empty if there were no earlier lists.
  const bool needs_copy = changes || !gone.empty();
  if (!fs::exists(root / kUnfinished) && (needs_copy || outputs.size() > earlier.size()))
    WriteWholeFile(root / kUnfinished, needs_copy ? BackUp(root, earlier).string() : earlier.empty() ? "" : ".");
  for (const std::string& name : gone) fs::remove(root / name);
  for (Output& output : outputs) output.Commit();
  fs::remove(root / kUnfinished);
  Log("{}: {}", dir, Describe());
}

const Script& DataLists::At(const std::string& name) const {
  const auto list = lists_.find(name);
  if (list != lists_.end()) return list->second;
  throw Error("{} has no {}", Quote(dir_), name);
}

KeyKind DataLists::KindOf(const std::string& name) const {
  if (name.starts_with("spk2") || name == "cmvn.scp") return KeyKind::kSpeaker;
  return Has("segments") && (name == "wav.scp" || name.starts_with("reco2")) ? KeyKind::kRecording
                                                                             : KeyKind::kUtterance;
}

SpeakerMap DataLists::Speakers() const {
  SpeakerMap speakers;
  for (const ScriptLine& line : Utterances()) speakers[line.value].push_back(line.key);
  return speakers;
}

KeyList DataLists::KeysInUse(KeyKind kind) const {
  KeyList keys;
  for (const ScriptLine& line : Utterances()) {
    std::string_view key = kind == KeyKind::kSpeaker ? line.value : line.key;
    if (kind == KeyKind::kRecording) {
      const ScriptLine* segment = At("segments").Find(line.key);
      if (segment == nullptr) continue;
      key = Split(segment->value)[0];
    }
    if (keys.empty() || keys.back() != key) keys.push_back(key);
  }
  if (!std::ranges::is_sorted(keys)) std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

void DataLists::Keep(const std::function<bool(const ScriptLine&)>& wanted) {
  lists_.at("utt2spk").RemoveIf(std::not_fn(wanted));
  for (auto& [name, list] : lists_) {
    const KeyList keys = KeysInUse(KindOf(name));
    list.RemoveIf([&](const ScriptLine& line) { return !std::ranges::binary_search(keys, line.key); });
  }
}

DataLists DataLists::Pick(KeyList utterances) const {
  DataLists part;
  part.feature_record = feature_record;
  const auto pick = [&](const std::string& name, const KeyList& keys) {
    Script picked = Script::Empty(At(name).Name());
    for (const std::string_view key : keys) {
      if (const ScriptLine* line = At(name).Find(key)) picked.Add(*line);
    }
    part.Set(name, std::move(picked));
  };
  std::ranges::sort(utterances);
  for (const char* name : {"utt2spk", "segments"}) {
    if (Has(name)) pick(name, utterances);
  }
  for (const auto& [name, list] : lists_) {
    if (!part.Has(name)) pick(name, part.KeysInUse(KindOf(name)));
  }
  return part;
}

std::string DataLists::Describe() const {
  return Format("{} utterances of {} speakers", Utterances().size(), KeysInUse(KeyKind::kSpeaker).size());
}

void RequireFinishedLists(const std::string& dir) {
  if (std::error_code absent; fs::exists(fs::path(dir) / kUnfinished, absent))
    throw Error("{} is unfinished: a tool was killed while it wrote the lists. Run that command again", Quote(dir));
}

bool IsLabelList(const std::string& name) { return !name.ends_with(".scp") && name != "segments" && name != "utt2spk"; }

void RequireOneWordValues(const Script& list) {
  for (const ScriptLine& line : list.Lines()) {
    if (line.value.find_first_of(kWhitespace) != std::string_view::npos)
      throw Error("{}: a line is a key and one word, with no space in either", list.Where(line));
  }
}

void WarnOfSpeakerOrder(const Script& utt2spk) {
  const auto later = std::ranges::is_sorted_until(utt2spk.Lines(), {}, &ScriptLine::value);
  if (later == utt2spk.Lines().end()) return;
  Warn(
      "{}: the order by utterance differs from the order by speaker: {} sorts after {} of line {}, and its speaker "
      "before. That is fine here, but Kaldi would refuse it",
      utt2spk.Where(*later), Quote(later->key), Quote(later[-1].key), later[-1].number);
}

}  // namespace timbre
