#include "feat/feature_job.h"

#include <cmath>
#include <map>
#include <memory>

#include "base/cpu.h"
#include "base/log.h"
#include "base/tool.h"
#include "feat/front_end.h"
#include "table/foreign_features.h"

namespace timbre {

namespace {

// The front end of each utterance: one for all, unless --vtln-map gives them their own warps.
class FrontEnds {
 public:
  FrontEnds(const FeatureOptions& features, const FeatureJobOptions& options)
      : features_(features), common_(std::make_shared<FrontEnd>(features)) {
    if (options.vtln_map.empty()) {
      if (!options.utt2spk.empty()) throw UsageError("--utt2spk is for looking up --vtln-map, which is not given");
      return;
    }
    ReadTable<float>(options.vtln_map, {}, [&](const std::string& key, float warp) { warps_[key] = warp; });
    if (!options.utt2spk.empty()) utt2spk_ = std::make_unique<Script>(Rspecifier::Parse(options.utt2spk).rxfilename);
  }

  std::shared_ptr<const FrontEnd> For(const std::string& key) const {
    if (warps_.empty()) return common_;
    const ScriptLine* speaker = utt2spk_ ? utt2spk_->Find(key) : nullptr;
    const auto warp = warps_.find(speaker != nullptr ? std::string(speaker->value) : key);
    if (warp == warps_.end() || warp->second <= 0) throw Error("--vtln-map has no warp above 0 for it or its speaker");
    FeatureOptions warped = features_;
    warped.vtln_warp = warp->second;
    return std::make_shared<FrontEnd>(warped);
  }

 private:
  FeatureOptions features_;
  std::shared_ptr<const FrontEnd> common_;
  std::map<std::string, float> warps_;
  std::unique_ptr<Script> utt2spk_;
};

void CheckRate(double rate, const FeatureOptions& features, const FeatureJobOptions& options) {
  const bool higher = rate > features.sample_frequency;
  if (rate == features.sample_frequency || (higher ? options.allow_downsample : options.allow_upsample)) return;
  throw Error("the audio is at {} Hz, not {} Hz, and --allow-{}sample is false", rate, features.sample_frequency,
              higher ? "down" : "up");
}

HtkFeatures AsHtk(Matrix matrix, const FeatureOptions& features) {
  constexpr int kMfcc = 6;
  constexpr int kFbank = 7;
  constexpr int kHasEnergy = 0100;
  constexpr int kHasC0 = 020000;
  const int kind =
      (features.type == FeatureType::kMfcc ? kMfcc : kFbank) | (features.UsesEnergy() ? kHasEnergy : kHasC0);
  return {std::move(matrix), static_cast<int32_t>(std::lround(features.FrameShiftMs() * 1e4)),
          static_cast<uint16_t>(kind)};
}

void LogMelBands(const FeatureOptions& features) {
  for (const FeatureTables::Band& band : FeatureTables(features).bands) {
    std::string weights;
    for (const float weight : band.weights) weights += Format(" {:.4f}", weight);
    Log("mel band from bin {}:{}", band.first_bin, weights);
  }
}

struct UtteranceFeatures {
  Matrix features;  // Empty if the audio is below --min-duration.
  float seconds;
};

}  // namespace

void FeatureJobOptions::Register(Options& options) {
  utterances.Register(options);
  options.Add("seed", &seed, "Seed of the dither");
  options.Add("allow-downsample", &allow_downsample, "Resample audio at a higher rate; if false, it is an error");
  options.Add("allow-upsample", &allow_upsample, "Resample audio at a lower rate; if false, it is an error");
  options.Add("min-duration", &min_duration_seconds, "Leave out utterances shorter than this many seconds");
  options.Add("subtract-mean", &subtract_mean, "Subtract each utterance's mean");
  options.Add("vtln-map", &vtln_map, "Rspecifier of a warp for each utterance or speaker");
  options.Add("utt2spk", &utt2spk, "Rspecifier of each utterance's speaker, for --vtln-map");
  options.AddChoice("output-format", &output_format, {"kaldi", "htk"}, "Format of each item");
  options.Add("compress", &compress, "Write compressed matrices");
  options.Add("write-utt2dur", &utt2dur, "Wspecifier for each utterance's length in seconds");
  options.Add("write-config", &record,
              "File for the feature options. As feats.conf beside a feats.scp, it is checked against models");
  options.Add("debug-mel", &debug_mel, "Log the weights of the mel bands");
  options.Add("max-feature-vectors", &max_feature_vectors, "Accepted for Kaldi's sake; no effect");
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

FeatureOptions AdoptFeatureOptions(const FeatureOptions& of_model, const Options& given) {
  const Settings values = given.Values();
  Settings settings = SettingsOf(of_model);
  for (auto& [name, value] : settings) {
    if (!given.WasSet(name) || values.at(name) == value) continue;
    if (name != "dither")
      throw UsageError("--{}={} contradicts the model, which has {}. Leave out one of them", name, values.at(name),
                       value);
    value = values.at(name);
  }
  return FromSettings<FeatureOptions>(settings);
}

void ComputeFeatureTable(const FeatureOptions& features, const FeatureJobOptions& options,
                         const std::string& wav_rspecifier, const std::string& feats_wspecifier) {
  KeepFreedMemory();
  const FrontEnds front_ends(features, options);
  if (options.debug_mel) LogMelBands(features);
  UtteranceReader<AudioSource> reader(wav_rspecifier, options.utterances.segments);
  TableWriter writer(feats_wspecifier);
  OptionalTableWriter durations(options.utt2dur);

  const auto compute = [&](const std::string& key, const AudioSource& source) {
    Wave wave = Decoder(source, options.utterances.channels).ReadAll();
    UtteranceFeatures result{{}, static_cast<float>(wave.Seconds())};
    if (wave.Seconds() < options.min_duration_seconds) return result;
    CheckRate(wave.rate, features, options);
    result.features = front_ends.For(key)->Compute(std::move(wave), DitherSeed(key, options.seed));
    if (options.subtract_mean) Normalize(result.features, Normalization::kMean);
    return result;
  };
  int64_t written = 0;
  ForEachItem(reader, options.job, compute, [&](const std::string& key, UtteranceFeatures result) {
    if (result.features.Rows() == 0)
      return Warn("left out {}: {} s is below --min-duration", Quote(key), result.seconds);
    if (options.output_format == FeatureJobOptions::OutputFormat::kHtk) {
      writer.Write(key, AsHtk(std::move(result.features), features));
    } else if (options.compress) {
      writer.Write(key, CompressedMatrix{result.features, Compression::kAutomatic});
    } else {
      writer.Write(key, result.features);
    }
    durations.Write(key, result.seconds);
    ++written;
  });
  if (written == 0) throw Error("every utterance is below --min-duration");
  writer.Commit(Origin{.extraction = SettingsOf(features)});
  durations.Commit();
  if (!options.record.empty())
    WriteWholeFile(options.record, FeatureRecord(features), {"a record of feature options", R"((--[-a-z]+=.*\n){20})"});
}

}  // namespace timbre
