#include "corpus/data_check.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "corpus/segments.h"

namespace timbre {
namespace {

std::string FixHint(const DataLists& data) { return "Run: fix-data-dir " + ShellQuote(data.Dir()); }

// Checks for the faults that fix-data-dir cannot repair.
void CheckValues(const DataLists& data) {
  if (!data.Has("wav.scp") && !data.Has("feats.scp"))
    throw Error("{} has neither wav.scp nor feats.scp", Quote(data.Dir()));
  for (const auto& [name, list] : data.All()) {
    const bool durations = name == "utt2dur" || name == "reco2dur";
    if (!durations && name != "segments") continue;
    for (const ScriptLine& line : list.Lines()) {
      WithContext(list.Where(line), [&] {
        if (!durations) Segment::Parse(line.value);
        if (durations && ParseNumber<double>(line.value) <= 0) throw Error("a duration must be above 0");
      });
    }
  }
}

[[noreturn]] void ThrowMissingKey(const DataLists& data, const std::string& name, std::string_view key) {
  const KeyKind kind = data.KindOf(name);
  const Script& source = data.At(kind == KeyKind::kRecording ? "segments" : "utt2spk");
  const auto line = std::ranges::find(source.Lines(), key, [&](const ScriptLine& candidate) {
    return kind == KeyKind::kUtterance ? candidate.key : Split(candidate.value)[0];
  });
  constexpr std::array kNouns = {"utterance", "speaker", "recording"};
  throw Error("{}: {} {} is not in {}. {}", source.Where(*line), kNouns[static_cast<int>(kind)], Quote(key), name,
              FixHint(data));
}

void CheckKeys(const DataLists& data, const std::string& name, const Script& list) {
  const KeyList keys = data.KeysInUse(data.KindOf(name));
  KeyList absent;
  std::ranges::copy_if(keys, std::back_inserter(absent), [&](std::string_view key) { return !list.Has(key); });
  if (!absent.empty() && !IsLabelList(name)) ThrowMissingKey(data, name, absent[0]);
  for (const ScriptLine& line : list.Lines()) {
    if (std::ranges::binary_search(keys, line.key)) continue;
    throw Error("{}: {} is not in {}. {}", list.Where(line), Quote(line.key),
                data.KindOf(name) == KeyKind::kRecording ? "segments" : "utt2spk", FixHint(data));
  }
  if (!absent.empty())
    Warn("{} lacks {} of {} keys, first {}", list.Name(), absent.size(), keys.size(), Quote(absent[0]));
}

void CheckSpk2utt(const DataLists& data) {
  const fs::path path = fs::path(data.Dir()) / "spk2utt";
  if (!fs::exists(path)) return Warn("{} has no spk2utt, which Kaldi needs. {}", Quote(data.Dir()), FixHint(data));
  const Script spk2utt(path);
  const SpeakerMap speakers = data.Speakers();
  for (const ScriptLine& line : spk2utt.Lines()) {
    KeyList utterances = Split(line.value);
    std::ranges::sort(utterances);
    if (!speakers.contains(line.key) || speakers.at(line.key) != utterances)
      throw Error("{}: utt2spk gives {} other utterances. {}", spk2utt.Where(line), Quote(line.key), FixHint(data));
  }
  for (const auto& [speaker, utterances] : speakers) {
    if (!spk2utt.Has(speaker))
      throw Error("{} lacks the speaker {}. {}", spk2utt.Name(), Quote(speaker), FixHint(data));
  }
}

void CheckFiles(const Script& list) {
  for (const ScriptLine& line : list.Lines()) {
    if (!line.value.ends_with('|'))
      WithContext(list.Where(line), [&] { return Input(Location::Parse(line.value).rxfilename); });
  }
}

}  // namespace

void ValidateLists(const DataLists& data) {
  if (data.Utterances().empty()) throw Error("{} is empty", data.At("utt2spk").Name());
  CheckValues(data);
  if (data.Has("segments")) CheckKeys(data, "segments", data.At("segments"));
  for (const auto& [name, list] : data.All()) {
    if (name != "segments" && name != "utt2spk") CheckKeys(data, name, list);
  }
}

DataLists ReadValidLists(const std::string& dir) {
  DataLists data = DataLists::Read(dir);
  ValidateLists(data);
  return data;
}

void ValidateDataDir(const std::string& dir, bool check_files) {
  const DataLists data = ReadValidLists(dir);
  CheckSpk2utt(data);
  for (const auto& [name, list] : data.All()) {
    if (check_files && name.ends_with(".scp")) CheckFiles(list);
    if (!list.WasSorted()) Warn("{} is not sorted. That is fine here, but Kaldi would refuse it", list.Name());
  }
  WarnOfSpeakerOrder(data.At("utt2spk"));
  Log("{} is valid: {}", dir, data.Describe());
}

void FixDataDir(const std::string& dir) {
  DataLists data = DataLists::Read(dir, /*lenient=*/true);
  CheckValues(data);
  std::map<std::string, size_t> sizes;
  for (const auto& [name, list] : data.All()) sizes[name] = list.Lines().size();
  data.Keep([&](const ScriptLine& utterance) {
    const ScriptLine* segment = data.Has("segments") ? data.At("segments").Find(utterance.key) : nullptr;
    const std::array keys = {utterance.key, utterance.value, segment != nullptr ? Split(segment->value)[0] : ""};
    return std::ranges::all_of(data.All(), [&](const auto& entry) {
      const auto& [name, list] = entry;
      return name == "utt2spk" || IsLabelList(name) || list.Has(keys[static_cast<int>(data.KindOf(name))]);
    });
  });
  for (const auto& [name, list] : data.All()) {
    if (list.Lines().size() < sizes[name]) Log("{}: keeping {} of {} lines", name, list.Lines().size(), sizes[name]);
  }
  data.Write(dir);
}

}  // namespace timbre
