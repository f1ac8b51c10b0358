#include "corpus/augment_job.h"

#include "audio/resample.h"
#include "base/tool.h"

namespace timbre {

void AugmentJobOptions::Register(Options& options) {
  augment.Register(options);
  options.Add("speed-factors", &speed_factors, "Speeds, of which each utterance gets one", {0.5, 2});
  options.Add("seed", &seed, "Seed of every random draw");
  utterances.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

void AugmentAudio(const AugmentJobOptions& options, const std::string& from, const std::string& to) {
  if (IsSpecifier(from) != IsSpecifier(to))
    throw UsageError("give two tables, such as scp:wav.scp ark:-, or two files");
  if (!IsSpecifier(from) && !options.utterances.segments.empty()) throw UsageError("--segments needs a table");
  if (options.speed_factors.empty()) throw UsageError("--speed-factors needs a speed");
  const Augmenter augmenter(options.augment);
  if (augmenter.Describe().empty() && options.speed_factors == std::vector{1.0})
    throw UsageError("no augmentation is asked for. --help lists the kinds");
  const auto augment = [&](std::string_view key, const AudioSource& source) {
    const Wave wave = Decoder(source, options.utterances.channels).ReadAll();
    const std::string_view bytes(reinterpret_cast<const char*>(wave.samples.data()),
                                 sizeof(float) * wave.samples.size());
    Random random(options.seed, key.empty() ? bytes : key);
    const double speed = options.speed_factors[random.Below(std::ssize(options.speed_factors))];
    return augmenter.Apply(Resample(wave, wave.rate, speed), random);
  };
  if (!IsSpecifier(from))
    return WriteObject(to, TaggedWave{augment({}, ReadObject<AudioSource>(from))}, /*binary=*/true);
  UtteranceReader<AudioSource> reader(from, options.utterances.segments);
  TableWriter writer(to);
  const bool to_archive = Wspecifier::Parse(to).archive.has_value();
  ForEachItem(reader, options.job, augment, [&](const std::string& key, const Wave& wave) {
    to_archive ? writer.Write(key, wave) : writer.Write(key, TaggedWave{wave});
  });
  writer.Commit();
}

}  // namespace timbre
