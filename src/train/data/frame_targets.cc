#include "train/data/frame_targets.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "base/log.h"
#include "corpus/segments.h"
#include "graph/analysis.h"

namespace timbre {

namespace {

// Appends [frames, orders]. Where there are more speakers than the classes allow, those who talk most in the chunk
// count.
void AppendPowersetClasses(const Powerset& powerset, const std::map<std::string, std::vector<bool>>& active,
                           int64_t frames, Vector& targets) {
  std::vector<std::vector<bool>> speakers;
  for (const auto& [name, own] : active) speakers.push_back(own);
  std::ranges::stable_sort(speakers, std::greater(), [](const auto& own) { return std::ranges::count(own, true); });
  speakers.resize(powerset.speakers, std::vector<bool>(frames));
  std::vector<int> order(powerset.speakers);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t frame = 0; frame < frames; ++frame) {
    for (bool has_more = true; has_more; has_more = std::ranges::next_permutation(order).found) {
      unsigned talkers = 0;
      for (int i = 0; i < powerset.speakers && std::popcount(talkers) < 2; ++i)
        talkers |= speakers[i][frame] ? 1U << order[i] : 0;
      targets.push_back(static_cast<float>(std::ranges::find(powerset.classes, talkers) - powerset.classes.begin()));
    }
  }
}

}  // namespace

FrameTargets::FrameTargets(const DataDir& data, const Model& model)
    : data_(data), powerset_(Powerset::Of(model.frame_labels)), labels_(model.frame_labels) {
  const std::optional<Value> output = FrameOutput(model.graph);
  if (!output) throw UsageError("--frame-weight needs a network with a position that keeps its frames");
  axis_ = model.graph.ShapeOf(*output).time;
  times_ = model.TimesOf(*output);
  const std::string path = data.path + "/rttm";
  turns_ = WithContext("--frame-weight", [&] { return ReadRttm(path); });
  const Script segments = fs::exists(data.path + "/segments") ? Script(data.path + "/segments") : Script::Empty({});
  std::set<std::string> names;
  for (const Utterance& utterance : data.utterances) {
    const ScriptLine* line = segments.Find(utterance.key);
    const Segment segment = line != nullptr ? Segment::Parse(line->value) : Segment{utterance.key};
    sources_.emplace_back(&turns_[RttmField(segment.recording)], segment.excerpt.start_seconds);
  }
  for (const auto& [recording, turns] : turns_) {
    for (const auto& [time, name] : turns) {
      names.insert(name);
      fingerprint_ = StableHash(Format("{} {} {} {}\n", recording, time.start, time.end, name), fingerprint_);
    }
  }
  const int64_t unmarked = std::ranges::count_if(sources_, [](const auto& source) { return source.first->empty(); });
  if (unmarked == std::ssize(sources_)) throw Error("{} names none of the recordings. Use the keys of wav.scp", path);
  if (unmarked > 0)
    Warn("{} has no turn in the recordings of {} utterances, so their targets are all 0", path, unmarked);
  if (labels_.empty()) labels_.assign(names.begin(), names.end());
  const int64_t channels = model.graph.ShapeOf(*output).channels;
  if (std::ssize(labels_) != channels)
    throw Error("{} has {} names, but the network gives {} numbers a frame. Make them equal", path, names.size(),
                channels);
  for (const std::string& name : names) {
    if (!powerset_ && std::ranges::count(labels_, name) == 0)
      throw Error("{} has the name {}, but the model's frames are for {}. Use those", path, Quote(name), Join(labels_));
  }
}

std::map<std::string, std::vector<bool>> FrameTargets::ActiveFrames(const Batch& batch, int64_t item) const {
  const int64_t frames = axis_.Length(batch.frames);
  const ChunkPlan& chunk = batch.chunks[item];
  const auto& [turns, offset] = sources_[chunk.utterance - data_.utterances.data()];
  // An utterance that is shorter than the chunk repeats after this time.
  const double period =
      batch.whole_frames[item] > 0 ? batch.whole_frames[item] * times_.shift_seconds / axis_.stride : INFINITY;
  const auto time_of = [&](double seconds) { return offset + chunk.start_seconds + seconds * chunk.speed; };
  const double end = time_of(times_.first_seconds + frames * times_.shift_seconds);
  std::map<std::string, std::vector<bool>> active;
  for (const auto& [time, name] : *turns) {
    if (time.start > end || time.end <= time_of(0)) continue;
    std::vector<bool>& own = active.try_emplace(name, frames).first->second;
    for (int64_t frame = 0; frame < frames; ++frame) {
      const double centre =
          time_of(std::fmod(std::max(times_.first_seconds + frame * times_.shift_seconds, 0.0), period));
      if (centre >= time.start && centre < time.end) own[frame] = true;
    }
  }
  return active;
}

void FrameTargets::AddTo(Batch& batch) const {
  const int64_t frames = axis_.Length(batch.frames);
  Vector targets;
  for (int64_t item = 0; item < std::ssize(batch.chunks); ++item) {
    std::map<std::string, std::vector<bool>> active = ActiveFrames(batch, item);
    if (powerset_) {
      AppendPowersetClasses(*powerset_, active, frames, targets);
      continue;
    }
    for (const std::string& name : labels_) active.try_emplace(name, frames);
    for (int64_t frame = 0; frame < frames; ++frame) {
      for (const std::string& name : labels_) targets.push_back(active[name][frame] ? 1 : 0);
    }
  }
  const int64_t rows = std::ssize(batch.chunks) * frames;
  const int64_t columns = std::ssize(targets) / rows;
  batch.frame_targets = {rows, columns, std::move(targets)};
}

}  // namespace timbre
