#include "feat/vad.h"

#include <algorithm>

namespace timbre {

void VadOptions::Register(Options& options) {
  options.Add("vad-energy-threshold", &energy_threshold, "Constant part of the threshold on log energy");
  options.Add("vad-energy-mean-scale", &energy_mean_scale,
              "Share of the utterance's mean log energy added to the threshold", {0});
  options.Add("vad-frames-context", &frames_context, "Frames on each side that have a vote", {0});
  options.Add("vad-proportion-threshold", &proportion_threshold,
              "Share of those frames that must be above the threshold", {0, 1});
}

Vector DetectVoice(const Matrix& features, const VadOptions& options) {
  const int64_t frames = features.Rows();
  if (frames == 0) throw Error("the features have no frames");
  double total = 0;
  for (int64_t t = 0; t < frames; ++t) total += features(t, 0);
  const float threshold = options.energy_threshold + options.energy_mean_scale * static_cast<float>(total) / frames;

  std::vector<int64_t> loud_before(frames + 1);
  for (int64_t t = 0; t < frames; ++t) loud_before[t + 1] = loud_before[t] + (features(t, 0) > threshold ? 1 : 0);
  Vector voiced(frames);
  for (int64_t t = 0; t < frames; ++t) {
    const int64_t begin = std::max<int64_t>(0, t - options.frames_context);
    const int64_t end = std::min(frames, t + options.frames_context + 1);
    voiced[t] = loud_before[end] - loud_before[begin] >= (end - begin) * options.proportion_threshold ? 1 : 0;
  }
  return voiced;
}

Matrix SelectVoicedFrames(const Matrix& features, const Vector& voiced) {
  if (features.Rows() != std::ssize(voiced)) {
    throw Error("there are {} frames but {} voice decisions. Compute both with the same framing", features.Rows(),
                voiced.size());
  }
  Vector values;
  int64_t rows = 0;
  for (int64_t t = 0; t < features.Rows(); ++t) {
    if (voiced[t] != 0 && voiced[t] != 1) throw Error("the voice decision of frame {} is {}, not 0 or 1", t, voiced[t]);
    if (voiced[t] == 0) continue;
    values.insert(values.end(), features.Row(t).begin(), features.Row(t).end());
    ++rows;
  }
  if (rows == 0) throw Error("no speech: no frame is voiced");
  return {rows, features.Cols(), std::move(values)};
}

}  // namespace timbre
