#include "base/tool.h"
#include "convert/import/import.h"

constexpr std::string_view kUsage = R"(
Turn a model of WeSpeaker, pyannote, SpeechBrain or 3D-Speaker into one of ours, front end included.
The checkpoint is read as data, and nothing in it is run.

Usage: nnet-import [options] <checkpoint-or-dir> <model-out>
 e.g.: nnet-import voxceleb_resnet34_LM/ resnet34.mdl
       nnet-import hf:speechbrain/spkrec-ecapa-voxceleb ecapa.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    std::string config;
    line.Add("nnet-config", &config, "Network config for bare weights, which must have its tensors' names");
    const auto [weights_in, model_out] = line.Parse<2>();

    (config.empty() ? LoadModel(weights_in) : ImportWithConfig(weights_in, config)).Write(model_out);
  });
}
