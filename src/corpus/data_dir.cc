#include "corpus/data_dir.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "base/log.h"
#include "base/random.h"
#include "base/text.h"
#include "corpus/segments.h"

namespace timbre {

namespace {

namespace fs = std::filesystem;

void RequireSpeakers(const Script& list, const Script& utt2spk) {
  for (const ScriptLine& line : list.Lines()) {
    if (utt2spk.Find(line.key) == nullptr) {
      throw Error("{}: utterance {} is not in {}. Give it a speaker, or remove it", list.Where(line), Quote(line.key),
                  utt2spk.Name());
    }
  }
}

std::map<std::string, int> NumberSpeakers(const Script& utt2spk) {
  std::map<std::string, int> numbers;
  for (const ScriptLine& line : utt2spk.Lines()) {
    if (Split(line.value).size() != 1)
      throw Error("{}: a line is \"utterance speaker\", with no space in either", utt2spk.Where(line));
    numbers[line.value];
  }
  for (int next = 0; auto& [name, number] : numbers) number = next++;
  return numbers;
}

}  // namespace

DataDir DataDir::Read(const std::string& path, InputKind kind) {
  const fs::path dir = path;
  if (!fs::exists(dir / "utt2spk")) throw Error("{} is not a data directory: it has no utt2spk", Quote(path));
  DataDir data{.path = path};
  data.holds_features = kind == InputKind::kFeatures ||
                        (kind == InputKind::kAuto && !fs::exists(dir / "wav.scp") && fs::exists(dir / "feats.scp"));

  const Script utt2spk(dir / "utt2spk");
  const Script sources(dir / (data.holds_features ? "feats.scp" : "wav.scp"));
  const auto segments =
      !data.holds_features && fs::exists(dir / "segments") ? std::make_unique<Script>(dir / "segments") : nullptr;
  const Script& list = segments ? *segments : sources;
  if (utt2spk.Lines().empty()) throw Error("{} is empty", utt2spk.Name());

  const std::map<std::string, int> speakers = NumberSpeakers(utt2spk);
  for (const auto& [name, number] : speakers) data.speakers.push_back(name);
  for (const ScriptLine& line : utt2spk.Lines()) {
    const ScriptLine* entry = list.Find(line.key);
    if (entry == nullptr)
      throw Error("{}: utterance {} is not in {}. Add it there, or remove this line", utt2spk.Where(line),
                  Quote(line.key), list.Name());
    Utterance utterance{line.key, entry->value, {}, speakers.at(line.value)};
    if (segments) {
      WithContext(segments->Where(*entry), [&] {
        const Segment segment = Segment::Parse(entry->value);
        utterance.location = FindRecording(sources, segment).value;
        utterance.excerpt = segment.excerpt;
      });
    }
    data.utterances.push_back(std::move(utterance));
  }
  RequireSpeakers(list, utt2spk);

  std::ranges::sort(data.utterances, {}, &Utterance::key);
  if (!std::ranges::is_sorted(data.utterances, {}, &Utterance::speaker)) {
    Warn("{}: the order by utterance differs from the order by speaker. That is fine here, but Kaldi would refuse it",
         utt2spk.Name());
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
  }
  return hash;
}

}  // namespace timbre
