#include <filesystem>

#include "base/output.h"
#include "base/tool.h"
#include "train/options/saved_settings.h"
#include "train/run/reports.h"
#include "train/run/trainer.h"

constexpr std::string_view kUsage = R"(
Train a model on random chunks of audio, stored features or egs, and leave <exp-dir>/final.mdl.
Run again, it goes on from its checkpoint, with the settings saved in <exp-dir>/train.conf.
Under mpirun or srun, the ranks share each batch.

Usage: nnet-train [options] <model-in> <data-or-egs-dir> <exp-dir>
 e.g.: nnet-train --num-epochs=20 --valid-data=data/valid init.mdl data/train exp/resnet34
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    TrainOptions given;
    given.Register(line);
    const auto [model_in, data_dir, exp_dir] = line.Parse<3>();
    if (given.call.check_resume)
      return line.SetExitStatus(CheckResume(LayerOptions(line, exp_dir, {}), model_in, data_dir, exp_dir));
    RunOnRanks(given.call.ranks, std::filesystem::absolute(exp_dir), [&](const Ranks& ranks) {
      const TrainOptions options = LayerOptions(line, exp_dir, ranks);
      if (!options.call.dry_run && !options.call.valid_only) return Train(options, model_in, data_dir, exp_dir, ranks);
      ranks.OnLeader([&] {
        WriteWholeFile("-", options.call.dry_run ? DryRun(options, model_in, data_dir, exp_dir)
                                                 : ValidateOnly(options, model_in, exp_dir));
      });
    });
  });
}
