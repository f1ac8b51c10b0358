#pragma once

#include <string>

#include "corpus/utterance_reader.h"
#include "feat/feature_options.h"
#include "table/job.h"

namespace timbre {

// The options of compute-features that are not FeatureOptions: input, output, resampling and per-speaker VTLN.
struct FeatureJobOptions {
  enum class OutputFormat { kKaldi, kHtk };

  JobOptions job;
  UtteranceOptions utterances;
  int64_t seed = 0;
  bool allow_downsample = true;
  bool allow_upsample = true;
  double min_duration_seconds = 0;
  bool subtract_mean = false;
  std::string vtln_map;
  std::string utt2spk;
  OutputFormat output_format = OutputFormat::kKaldi;
  bool compress = false;
  std::string utt2dur;
  std::string record;
  bool debug_mel = false;
  int max_feature_vectors = -1;

  void Register(Options& options);
};

// Returns a model's feature options, with the dither of `given` if set. Throws if `given` contradicts any other.
FeatureOptions AdoptFeatureOptions(const FeatureOptions& of_model, const Options& given);

void ComputeFeatureTable(const FeatureOptions& features, const FeatureJobOptions& options,
                         const std::string& wav_rspecifier, const std::string& feats_wspecifier);

}  // namespace timbre
