#include "base/tool.h"
#include "convert/import/import.h"
#include "feat/feature_job.h"

constexpr std::string_view kUsage = R"(
Compute filter banks, MFCCs or spectrograms from audio, with the options of Kaldi or of a model.

Usage: compute-features [options] <wav-rspecifier> <feats-wspecifier>
 e.g.: compute-features --num-mel-bins=80 scp:wav.scp ark,scp:feats.ark,feats.scp
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    FeatureOptions features;
    FeatureJobOptions job;
    std::string model;
    line.Add("model", &model, "Take the feature options from this model");
    features.Register(line);
    job.Register(line);
    const auto [wav_in, feats_out] = line.Parse<2>();

    if (!model.empty()) features = AdoptFeatureOptions(LoadModel(model).front_end.features, line);
    ComputeFeatureTable(features, job, wav_in, feats_out);
  });
}
