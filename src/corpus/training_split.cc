#include "corpus/training_split.h"

#include <algorithm>
#include <map>

#include "base/checksum.h"
#include "base/log.h"
#include "corpus/data_select.h"
#include "table/reader.h"

namespace timbre {

namespace {

// Keeps the utterances that have both audio and a speaker, since a user may have edited only one of the lists.
DataLists ReadLabelledAudio(const std::string& dir) {
  DataLists data = DataLists::Read(dir, /*lenient=*/true);
  const Script audio = data.At(data.Has("segments") ? "segments" : "wav.scp");
  KeyList unmatched;
  for (const auto& [list, other] : {std::pair(&audio, &data.At("utt2spk")), {&data.At("utt2spk"), &audio}}) {
    for (const ScriptLine& line : list->Lines()) {
      if (!other->Has(line.key)) unmatched.push_back(line.key);
    }
  }
  if (!unmatched.empty()) {
    Warn("leaving out {} utterances that are in only one of {} and utt2spk, first {}", unmatched.size(), audio.Name(),
         Quote(unmatched[0]));
  }
  data.Keep([&](const ScriptLine& line) { return audio.Has(line.key); });
  for (const char* name : {"feats.scp", "vad.scp", "cmvn.scp", "utt2dur"}) data.Remove(name);
  data.feature_record.clear();
  return data;
}

void KeepVoiced(int64_t min_frames, DataLists& data) {
  if (min_frames == 0 && !data.Has("utt2voiced")) return;
  const Script counts = data.At("utt2voiced");
  const size_t before = data.Utterances().size();
  data.Keep([&](const ScriptLine& line) {
    const ScriptLine* count = counts.Find(line.key);
    return count != nullptr && ParseNumber<int64_t>(count->value) >= min_frames;
  });
  data.Remove("utt2voiced");
  if (data.Utterances().empty())
    throw Error("no utterance of {} has {} voiced frames. Lower min-voiced-frames", Quote(data.Dir()), min_frames);
  Log("kept {} of {} utterances: the readable ones with {} voiced frames or more", data.Utterances().size(), before,
      min_frames);
}

// Setting a threshold for 1% false accepts takes 15 speakers. Validation speakers can serve instead, if there are any.
int64_t CountCalibrationSpeakers(const TrainingSplitOptions& options, int64_t speakers) {
  if (options.calibration_speakers != "auto") return ParseNumber<uint32_t>(options.calibration_speakers);
  return speakers / 5 < 15 || options.valid_speakers > 0 ? 0 : std::min<int64_t>(speakers / 5, 100);
}

// Moves the utterances of `count` speakers out of `rest`.
KeyList HoldOutSpeakers(int64_t count, DataLists& rest) {
  const KeyList speakers = PickEvenly(rest.KeysInUse(KeyKind::kSpeaker), count);
  KeyList utterances;
  for (const ScriptLine& line : rest.Utterances()) {
    if (std::ranges::binary_search(speakers, line.value)) utterances.push_back(line.key);
  }
  rest.Keep([&](const ScriptLine& line) { return !std::ranges::binary_search(speakers, line.value); });
  return utterances;
}

// Moves up to `count` utterances out of `rest`, but never a speaker's first.
KeyList HoldOutUtterances(int64_t count, DataLists& rest) {
  std::map<std::string_view, int64_t> seen;
  KeyList spare;
  for (const ScriptLine& line : rest.Utterances()) {
    if (seen[line.value]++ > 0) spare.push_back(line.key);
  }
  KeyList utterances = PickEvenly(spare, count);
  rest.Keep([&](const ScriptLine& line) { return !std::ranges::binary_search(utterances, line.key); });
  return utterances;
}

// A checksum of the training and validation audio. It depends on the frame energies, not on paths or order.
std::string ChecksumOfAudio(const std::string& energy_rspecifier, const DataLists& train, const DataLists& valid) {
  uint64_t sum = 0;
  TableReader<Matrix> reader(energy_rspecifier);
  while (const auto item = reader.Next()) {
    if (!train.At("utt2spk").Has(item->key) && !valid.At("utt2spk").Has(item->key)) continue;
    const Matrix energy = item->load();
    const std::span<const float> values = energy.Values();
    sum += Checksum({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, Checksum(item->key));
  }
  return Format("{:x}\n", sum);
}

void WriteAllPairs(const DataLists& data, const std::string& path) {
  Output output(path);
  const std::vector<ScriptLine>& lines = data.Utterances();
  for (const ScriptLine& second : lines) {
    for (const ScriptLine& first : std::span(lines.data(), &second))
      output.Write(Format("{} {} {}\n", first.key, second.key, first.value == second.value ? "target" : "nontarget"));
  }
  output.Commit();
}

}  // namespace

void TrainingSplitOptions::Register(Options& options) {
  options.Add("min-voiced-frames", &min_voiced_frames, "Drop utterances with fewer in utt2voiced", {0});
  options.Add("valid-utterances", &valid_utterances, "Utterances of training speakers to hold out, in valid", {0});
  options.Add("valid-speakers", &valid_speakers, "Speakers to hold out, in valid and in held-out", {0});
  options.Add("calibration-speakers", &calibration_speakers,
              "Speakers to hold out in calibration; auto takes a fifth, if that is 15 or more, and at most 100");
  options.Add("features", &features_dir, "Folder with the feats.scp and feats.conf to add");
  options.Add("energy", &energy, "Rspecifier of the utterances' energies, from which train/audio.checksum is made");
  options.Add("test", &test_dir, "Data directory whose speakers must be others; it is copied to test");
}

void WriteTrainingSplit(const TrainingSplitOptions& options, const std::string& from, const std::string& to) {
  DataLists all = ReadLabelledAudio(from);
  if (all.Utterances().empty()) throw Error("{} has no utterance with both audio and a speaker", Quote(from));
  const KeyList speakers = all.KeysInUse(KeyKind::kSpeaker);
  std::map<std::string, DataLists> parts = {{"test", {}}};
  if (!options.test_dir.empty()) {
    parts["test"] = ReadLabelledAudio(options.test_dir);
    for (const ScriptLine& line : parts["test"].Utterances()) {
      if (std::ranges::binary_search(speakers, line.value))
        throw Error("speaker {} is in both {} and {}. Remove it from one of them", Quote(line.value), from,
                    options.test_dir);
    }
  }
  KeepVoiced(options.min_voiced_frames, all);
  if (!options.features_dir.empty()) {
    all.Set("feats.scp", Script(options.features_dir + "/feats.scp"));
    all.feature_record = Input::OpenFile(options.features_dir + "/feats.conf").ReadRest();
  }

  DataLists rest = all;
  KeyList valid = HoldOutSpeakers(options.valid_speakers, rest);
  parts["held-out"] = all.Pick(valid);
  parts["calibration"] = all.Pick(HoldOutSpeakers(CountCalibrationSpeakers(options, std::ssize(speakers)), rest));
  if (rest.Utterances().empty())
    throw Error("no speaker is left to train on. Lower valid-speakers or calibration-speakers");
  std::ranges::copy(HoldOutUtterances(options.valid_utterances, rest), std::back_inserter(valid));
  parts["valid"] = all.Pick(valid);
  parts["train"] = std::move(rest);

  const auto is_empty = [](const DataLists& part) { return !part.Has("utt2spk") || part.Utterances().empty(); };
  for (const auto& [name, part] : parts) {
    if (is_empty(part) && fs::exists(fs::path(to) / name / "utt2spk"))
      throw Error("{}/{} is left from another split. Remove it, or choose another directory", to, name);
  }
  for (const auto& [name, part] : parts) {
    if (!is_empty(part)) part.Write(fs::path(to) / name);
  }
  if (!options.energy.empty())
    WriteWholeFile(fs::path(to) / "train/audio.checksum",
                   ChecksumOfAudio(options.energy, parts["train"], parts["valid"]));
  if (options.valid_speakers > 0) WriteAllPairs(parts["held-out"], fs::path(to) / "held-out/valid-speakers");
}

}  // namespace timbre
