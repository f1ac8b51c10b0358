#include "train/data/frame_targets.h"

#include <cmath>
#include <set>

#include "base/log.h"
#include "corpus/segments.h"
#include "graph/analysis.h"

namespace timbre {

FrameTargets::FrameTargets(const DataDir& data, const Model& model) : data_(data), labels_(model.frame_labels) {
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
    if (std::ranges::count(labels_, name) == 0)
      throw Error("{} has the name {}, but the model's frames are for {}. Use those", path, Quote(name), Join(labels_));
  }
}

void FrameTargets::AddTo(Batch& batch) const {
  const int64_t frames = axis_.Length(batch.frames);
  batch.frame_targets = Matrix(std::ssize(batch.chunks) * frames, std::ssize(labels_));
  for (int64_t i = 0; i < std::ssize(batch.chunks); ++i) {
    const ChunkPlan& chunk = batch.chunks[i];
    const auto& [turns, offset] = sources_[chunk.utterance - data_.utterances.data()];
    // An utterance that is shorter than the chunk repeats after this time.
    const double period =
        batch.whole_frames[i] > 0 ? batch.whole_frames[i] * times_.shift_seconds / axis_.stride : INFINITY;
    const auto time_of = [&](double seconds) { return offset + chunk.start_seconds + seconds * chunk.speed; };
    const double end = time_of(times_.first_seconds + frames * times_.shift_seconds);
    for (const auto& [time, name] : *turns) {
      if (time.start > end || time.end <= time_of(0)) continue;
      const int64_t channel = std::ranges::find(labels_, name) - labels_.begin();
      for (int64_t frame = 0; frame < frames; ++frame) {
        const double centre =
            time_of(std::fmod(std::max(times_.first_seconds + frame * times_.shift_seconds, 0.0), period));
        if (centre >= time.start && centre < time.end) batch.frame_targets(i * frames + frame, channel) = 1;
      }
    }
  }
}

}  // namespace timbre
