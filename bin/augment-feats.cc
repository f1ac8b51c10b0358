#include "base/tool.h"
#include "feat/spec_augment.h"
#include "table/job.h"

constexpr std::string_view kUsage = R"(
Mask random bands and stretches of features with each band's mean (SpecAugment).

Usage: augment-feats [options] <feats-rspecifier> <feats-wspecifier>
 e.g.: augment-feats --freq-masks=2 --time-masks=2 scp:feats.scp ark:masked.ark
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    SpecAugmentOptions options{.probability = 1};
    JobOptions job;
    int64_t seed = 0;
    options.Register(line);
    line.Add("seed", &seed, "Seed of the masks, which also depend on each key");
    job.Register(line);
    const auto [feats_in, feats_out] = line.Parse<2>();

    TableWriter writer(feats_out);
    ReadTable<Matrix>(feats_in, job, [&](const std::string& key, Matrix features) {
      SpecAugment(features, options, Random(seed, key));
      writer.Write(key, features);
    });
    writer.Commit();
  });
}
