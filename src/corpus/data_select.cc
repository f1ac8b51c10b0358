#include "corpus/data_select.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/log.h"
#include "base/random.h"
#include "corpus/data_check.h"
#include "corpus/durations.h"

namespace timbre {
namespace {

void KeepListed(DataLists& data, const std::string& rxfilename, KeyKind kind) {
  const KeyList known = data.KeysInUse(kind);
  std::unordered_set<std::string_view> wanted;
  for (LineReader lines(rxfilename); lines.Next();) {
    const auto found = std::ranges::lower_bound(known, lines.Key());
    if (found == known.end() || *found != lines.Key())
      throw Error("{}: {} is not in {}. Remove the line", lines.Where(), Quote(lines.Key()), data.At("utt2spk").Name());
    wanted.insert(*found);
  }
  data.Keep([&](const ScriptLine& line) { return wanted.contains(kind == KeyKind::kSpeaker ? line.value : line.key); });
}

// Picks `count` keys at random. Each is ranked by a hash of its name, so a smaller subset lies within a larger one.
KeyList PickAtRandom(KeyList keys, int64_t count, int64_t seed) {
  if (count >= std::ssize(keys)) return keys;
  std::ranges::nth_element(keys, keys.begin() + count, {},
                           [&](std::string_view key) { return Random(seed, "subset", key).Next(); });
  keys.resize(count);
  return keys;
}

void KeepRandom(DataLists& data, KeyKind kind, int64_t count, int64_t seed) {
  const bool speakers = kind == KeyKind::kSpeaker;
  KeyList keys = PickAtRandom(data.KeysInUse(kind), count, seed);
  if (std::ssize(keys) < count)
    throw Error("{} {} are asked for, but there are {}", count, speakers ? "speakers" : "utterances", keys.size());
  std::ranges::sort(keys);
  data.Keep([&](const ScriptLine& line) { return std::ranges::binary_search(keys, speakers ? line.value : line.key); });
}

Script CombineList(const std::vector<DataLists>& parts, const std::string& name) {
  Script all = Script::Empty(name);
  boost::unordered_flat_map<std::string_view, std::pair<const Script*, const ScriptLine*>> seen;
  for (const DataLists& part : parts) {
    if (!part.Has(name)) continue;
    const Script& list = part.At(name);
    for (const ScriptLine& line : list.Lines()) {
      const auto [entry, is_new] = seen.try_emplace(line.key, &list, &line);
      const auto [first_list, first] = entry->second;
      if (is_new) all.Add(line);
      if (first->value != line.value)
        throw Error("{}: {} has another value at {}. Rename one of them", list.Where(line), Quote(line.key),
                    first_list->Where(*first));
    }
  }
  all.Sort();
  return all;
}

// Makes each recording one segment.
void AddSegments(DataLists& data) {
  Script segments = Script::Empty(data.At("wav.scp").Name());
  for (const ScriptLine& line : data.At("wav.scp").Lines())
    segments.Add({line.key, Format("{} 0 -1", line.key), line.number});
  data.Set("segments", std::move(segments));
}

}  // namespace

void SubsetOptions::Register(Options& options) {
  options.Add("utt-list", &utterance_list, "File whose lines start with the utterances to keep");
  options.Add("spk-list", &speaker_list, "File whose lines start with the speakers to keep");
  options.Add("num-speakers", &num_speakers, "Keep this many speakers, chosen at random; 0 for all", {0});
  options.Add("per-speaker", &per_speaker, "Keep at most this many utterances of each; 0 for all", {0});
  options.Add("num-utterances", &num_utterances, "Keep this many utterances, chosen at random; 0 for all", {0});
  options.Add("spread", &spread, "Keep at most this many utterances, evenly spaced in the list; 0 for all", {0});
  options.Add("seed", &seed, "Seed of the choices");
}

DataLists Subset(DataLists data, const SubsetOptions& options) {
  if (!options.utterance_list.empty()) KeepListed(data, options.utterance_list, KeyKind::kUtterance);
  if (!options.speaker_list.empty()) KeepListed(data, options.speaker_list, KeyKind::kSpeaker);
  if (options.num_speakers > 0) KeepRandom(data, KeyKind::kSpeaker, options.num_speakers, options.seed);
  if (options.per_speaker > 0) {
    std::unordered_set<std::string_view> wanted;
    for (const auto& [speaker, utterances] : data.Speakers()) {
      for (const std::string_view key : PickAtRandom(utterances, options.per_speaker, options.seed)) wanted.insert(key);
    }
    data.Keep([&](const ScriptLine& line) { return wanted.contains(line.key); });
  }
  if (options.num_utterances > 0) KeepRandom(data, KeyKind::kUtterance, options.num_utterances, options.seed);
  if (options.spread > 0) {
    const KeyList keys = PickEvenly(data.KeysInUse(KeyKind::kUtterance), options.spread);
    data.Keep([&](const ScriptLine& line) { return std::ranges::binary_search(keys, line.key); });
  }
  return data;
}

KeyList PickEvenly(const KeyList& keys, int64_t count) {
  const int64_t total = std::ssize(keys);
  const auto share_of = [&](int64_t first) { return (2 * first * std::min(count, total) + total) / (2 * total); };
  KeyList chosen;
  for (int64_t i = 0; i < total; ++i) {
    if (share_of(i + 1) > share_of(i)) chosen.push_back(keys[i]);
  }
  return chosen;
}

DataLists Complement(DataLists whole, const DataLists& part) {
  whole.Keep([&](const ScriptLine& line) { return !part.At("utt2spk").Has(line.key); });
  return whole;
}

void FilterOptions::Register(Options& options) {
  options.Add("min-seconds", &min_seconds, "Drop shorter utterances", {0});
  options.Add("max-seconds", &max_seconds, "Drop longer utterances; 0 for no limit", {0});
  options.Add("min-per-speaker", &min_per_speaker, "Then drop speakers who have fewer utterances", {1});
}

DataLists Filter(DataLists data, const FilterOptions& options) {
  Log("{}: {}", data.Dir(), data.Describe());
  if (options.min_seconds > 0 || options.max_seconds > 0) {
    EnsureDurations(data);
    data.Keep([&](const ScriptLine& line) {
      const double seconds = SecondsOf(data, line.key);
      return seconds >= options.min_seconds && (options.max_seconds == 0 || seconds <= options.max_seconds);
    });
  }
  const SpeakerMap speakers = data.Speakers();
  data.Keep([&](const ScriptLine& line) { return std::ssize(speakers.at(line.value)) >= options.min_per_speaker; });
  return data;
}

void WriteSplit(DataLists data, int count, bool per_utterance, const std::string& dir) {
  if (fs::exists(fs::path(dir) / std::to_string(count + 1) / "utt2spk"))
    throw Error("{} holds a split into more than {} parts. Remove it, or choose another directory", Quote(dir), count);
  EnsureDurations(data);
  std::unordered_map<std::string_view, double> seconds;
  for (const ScriptLine& line : data.Utterances())
    seconds[per_utterance ? line.key : line.value] += SecondsOf(data, line.key);
  if (std::ssize(seconds) < count) {
    throw Error("cannot split {} {} into {} parts. Ask for fewer{}", seconds.size(),
                per_utterance ? "utterances" : "speakers", count, per_utterance ? "" : ", or give --per-utterance");
  }
  // The longest speaker or utterance goes first, each to the part that is shortest so far.
  std::vector<std::pair<double, std::string_view>> units;
  for (const auto& [unit, length] : seconds) units.emplace_back(-length, unit);
  std::ranges::sort(units);
  std::set<std::pair<double, int>> parts;
  for (int part = 0; part < count; ++part) parts.emplace(0, part);
  const SpeakerMap speakers = data.Speakers();
  std::vector<KeyList> utterances(count);
  for (const auto& [negated, unit] : units) {
    const auto [length, part] = parts.extract(parts.begin()).value();
    parts.emplace(length - negated, part);
    std::ranges::copy(per_utterance ? KeyList{unit} : speakers.at(unit), std::back_inserter(utterances[part]));
  }
  for (int part = 0; part < count; ++part) data.Pick(utterances[part]).Write(fs::path(dir) / std::to_string(part + 1));
}

DataLists Combine(const std::vector<std::string>& dirs) {
  std::vector<DataLists> parts;
  std::set<std::string> names;
  for (const std::string& dir : dirs) {
    for (const auto& [name, list] : parts.emplace_back(ReadValidLists(dir)).All()) names.insert(name);
  }
  DataLists all;
  for (DataLists& part : parts) {
    if (names.contains("segments") && !part.Has("segments") && part.Has("wav.scp")) AddSegments(part);
  }
  for (const std::string& name : names) {
    const auto lacking = std::ranges::find_if(parts, [&](const DataLists& part) { return !part.Has(name); });
    if (lacking != parts.end() && !IsLabelList(name)) {
      Warn("leaving out {}, since {} has none", name, Quote(lacking->Dir()));
    } else {
      all.Set(name, CombineList(parts, name));
    }
  }
  if (!all.Has("wav.scp") && !all.Has("feats.scp")) throw Error("they have neither wav.scp nor feats.scp in common");
  for (const DataLists& part : parts) {
    if (!all.Has("feats.scp") || part.feature_record.empty()) continue;
    if (!all.feature_record.empty() && all.feature_record != part.feature_record)
      throw Error("the feats.conf of {} differs from an earlier one. Make all features alike", Quote(part.Dir()));
    all.feature_record = part.feature_record;
  }
  // If any part lacks feats.conf, the options of the combined features are unknown.
  if (std::ranges::any_of(parts, [](const DataLists& part) { return part.feature_record.empty(); }))
    all.feature_record.clear();
  return all;
}

void WriteSubset(const SubsetOptions& options, const std::string& from, const std::string& to,
                 const std::string& rest_dir) {
  const auto is_rest = [&](const std::string& dir) {
    return fs::weakly_canonical(fs::absolute(dir) / ".") / "" ==
           fs::weakly_canonical(fs::absolute(rest_dir) / ".") / "";
  };
  const DataLists all = ReadValidLists(from);
  const DataLists subset = Subset(all, options);
  if (rest_dir.empty()) return subset.Write(to);
  if (is_rest(to)) throw UsageError("--rest must be another directory than that of the subset");
  const DataLists rest = Complement(all, subset);
  if (rest.Utterances().empty()) throw Error("no utterance is left for {}, so nothing was written", Quote(rest_dir));
  // The directory that is read is replaced last, so that the command can be run again after a kill.
  if (is_rest(from)) {
    subset.Write(to);
    rest.Write(rest_dir);
  } else {
    rest.Write(rest_dir);
    subset.Write(to);
  }
}

}  // namespace timbre
