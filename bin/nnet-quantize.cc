#include "base/tool.h"
#include "convert/import/import.h"
#include "extract/quantization.h"

constexpr std::string_view kUsage = R"(
Calibrate a model for int8 on a few minutes of audio, and report how well it then agrees with fp32.

Usage: nnet-quantize [options] <model> <wav-rspecifier> <model-out>
 e.g.: nnet-quantize final.mdl scp:data/train/wav.scp int8.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    QuantizationOptions options;
    options.Register(line);
    line.AddTooFewOption();
    const auto [model_in, speech_in, model_out] = line.Parse<3>();

    Model model = LoadModel(model_in);
    Quantize(model, options, speech_in);
    model.Write(model_out);
  });
}
