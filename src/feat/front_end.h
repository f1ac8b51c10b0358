#pragma once

#include <cstdint>
#include <string>

#include "audio/wave.h"
#include "base/random.h"
#include "feat/feature_options.h"
#include "feat/normalize.h"
#include "feat/tables.h"
#include "table/specifier.h"

namespace timbre {

// How a model wants its input: the features, and what is done to each utterance or chunk of them.
struct FrontEndOptions {
  FeatureOptions features;
  Normalization normalization = Normalization::kMean;

  void Register(Options& options);
};

// Audio to unnormalised features, for training, extraction and compute-features alike. Thread-safe.
class FrontEnd {
 public:
  explicit FrontEnd(const FeatureOptions& options) : tables_(options) {}

  // Resamples if need be. Throws if the audio is shorter than a frame.
  Matrix Compute(Wave wave, uint64_t dither_seed) const;

  // The steps of Compute, for audio that comes in parts.
  void DitherAndScale(Vector& samples, Random& random) const;
  const FeatureTables& Tables() const { return tables_; }

 private:
  FeatureTables tables_;
};

// Throws unless so many samples, at the options' rate, fill a frame.
void RequireAFrame(const FeatureOptions& options, int64_t num_samples);

// An utterance's dither depends on its key, not on its place in a list.
uint64_t DitherSeed(const std::string& key, uint64_t seed = 0);

// The file beside a feats.scp that says how its features were made. It is also a --config file.
inline constexpr std::string_view kFeatureRecordName = "feats.conf";
std::string FeatureRecord(const FeatureOptions& options);

// Throws if the features of `table` were made otherwise than is `expected`, by the record beside its list or else by
// that of its first archive. With no record, the log says once what is assumed.
void CheckStoredFeatures(const Rspecifier& table, const FeatureOptions& expected);

// Throws unless `features` has frames, of the dimension that `expected` gives.
void CheckFeatureShape(const Matrix& features, const FeatureOptions& expected);

}  // namespace timbre
