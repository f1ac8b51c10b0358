#include "extract/quantization.h"

#include <numeric>

#include "audio/speech_detection.h"
#include "backend/vectors/cosine.h"
#include "base/log.h"
#include "convert/transforms/fold.h"
#include "engine/calibration.h"
#include "engine/kernels.h"
#include "extract/utterance.h"

namespace timbre {

namespace {

constexpr double kMostSecondsEach = 10;
constexpr double kUsualSeconds = 4;
constexpr size_t kHoldOutEvery = 4;
constexpr double kLeastSpeechShare = 0.2;

struct MiddleExcerpt {
  Matrix features;
  bool has_speech = true;  // Stored features are assumed to be speech.
};

// Takes only the middle of an utterance, so that no long recording uses the whole budget of seconds.
MiddleExcerpt MiddleOf(const Extractor& extractor, const std::string& key, Speech speech,
                       const ChannelOptions& channels) {
  if (const auto* features = std::get_if<Matrix>(&speech)) {
    const auto count =
        std::min<int64_t>(features->Rows(), kMostSecondsEach * 1000 / extractor.Features().FrameShiftMs());
    const Matrix middle = features->RowRange((features->Rows() - count) / 2, count);
    return {PendingUtterance(extractor, {}, key, middle, {}).Waiting()[0]};
  }
  Decoder decoder(std::get<AudioSource>(speech), channels);
  const auto count = std::min<int64_t>(decoder.NumSamples(), kMostSecondsEach * decoder.Rate());
  const Wave wave = decoder.Read((decoder.NumSamples() - count) / 2, count);
  return {PendingUtterance(extractor, {}, wave, key).Waiting()[0],
          ConcatenateSpeech(AudioView::Of(wave)).Seconds() >= kLeastSpeechShare * wave.Seconds()};
}

// Spreads the sample over the whole list if its length is known, since lists are sorted by speaker.
std::vector<Matrix> Sample(const Extractor& extractor, const QuantizationOptions& options,
                           const std::string& rspecifier) {
  UtteranceReader<Speech> reader(rspecifier, options.utterances.segments);
  const auto every = std::max<int64_t>(
      CountItems(reader.Specifier()) * kUsualSeconds / std::max(options.seconds, kUsualSeconds * kHoldOutEvery), 1);
  TableJob job(options.job, reader.Specifier(), 0);
  std::vector<Matrix> sample;
  double seconds = 0;
  int64_t without_speech = 0;
  for (int64_t i = 0; seconds < options.seconds || sample.size() < kHoldOutEvery; ++i) {
    const auto item = reader.Next();
    if (!item) break;
    if (i < std::ssize(sample) * every) continue;
    job.Add(item->key, item->where, [&] {
      Speech speech = item->load();
      const bool was_stored = std::holds_alternative<Matrix>(speech);
      return [&, was_stored, middle = MiddleOf(extractor, item->key, std::move(speech), options.utterances.channels)] {
        if (was_stored && sample.empty()) CheckStoredFeatures(reader.Specifier(), extractor.Features());
        // Activation ranges from noise would not fit speech, and a check on more noise would not show that.
        if (!middle.has_speech) {
          ++without_speech;
          return;
        }
        seconds += middle.features.Rows() * extractor.Features().FrameShiftMs() / 1000;
        sample.push_back(middle.features);
      };
    });
    job.Wait();
  }
  job.Finish();
  if (without_speech > std::ssize(sample)) {
    throw Error("{} of {} utterances hold little or no speech. Calibrate on recordings of people talking",
                without_speech, without_speech + std::ssize(sample));
  }
  if (without_speech > 0) Log("left out {} utterances with little or no speech", without_speech);
  if (sample.size() < kHoldOutEvery)
    throw Error("calibration needs at least {} utterances, and got {}. --segments can cut a recording", kHoldOutEvery,
                sample.size());
  if (seconds < 60 && seconds < options.seconds / 2)
    Warn("there are only {:.0f} s of audio. Some minutes from many speakers calibrate better", seconds);
  return sample;
}

ExtractorOptions OnCpu(Precision precision) { return {.compute = {Device::kCpu, precision}}; }

}  // namespace

void QuantizationOptions::Register(Options& options) {
  options.Add("seconds", &seconds, "About how much of the audio to take", {1, 36'000});
  options.Add("min-cosine", &min_cosine, "Write no model if the mean cosine with fp32 is lower", {-1, 1});
  utterances.Register(options);
  job.Register(options);
}

void Quantize(Model& model, const QuantizationOptions& options, const std::string& rspecifier) {
  const Extractor exact(model, OnCpu(Precision::kFp32));
  std::vector<Matrix> seen;
  std::vector<Matrix> held_out;
  for (Matrix& features : Sample(exact, options, rspecifier)) {
    const bool hold = (seen.size() + held_out.size() + 1) % kHoldOutEvery == 0;
    (hold ? held_out : seen).push_back(std::move(features));
  }
  model.calibration = engine::Calibrate(FoldForInference(model, {}), seen, engine::ChosenKernels());
  if (model.calibration.empty()) throw InsufficientDataError("the network has no layer that int8 would serve");

  const std::vector<Vector> wanted = exact.Embed(held_out, 1);
  const std::vector<Vector> got = Extractor(model, OnCpu(Precision::kInt8)).Embed(held_out, 1);
  std::vector<double> cosines;
  for (size_t i = 0; i < got.size(); ++i) cosines.push_back(Dot(UnitLength(got[i]), UnitLength(wanted[i])));
  const double mean = std::reduce(cosines.begin(), cosines.end()) / cosines.size();
  if (!model.chain.empty()) Log("the weights are as they were, so the scoring chain stays. It was not fitted in int8");
  Log("calibrated {} layers on {} utterances. On {} others, the cosine with fp32 is {:.5f} on average and {:.5f} at "
      "least",
      model.calibration.size(), seen.size(), cosines.size(), mean, std::ranges::min(cosines));
  if (!(mean >= options.min_cosine)) {
    throw InsufficientDataError(
        "the mean cosine {:.5f} is below --min-cosine={}, so no model is written. Calibrate on more speech, or lower "
        "that limit and check the error rate",
        mean, options.min_cosine);
  }
}

}  // namespace timbre
