#include "base/tool.h"
#include "convert/import/import.h"
#include "export/onnx_export.h"

constexpr std::string_view kUsage = R"(
Write a model as ONNX, from normalised features "feats" [batch, time, dim] to "embs" [batch, dim].

Usage: nnet-export-onnx [options] <model> <onnx-out>
 e.g.: nnet-export-onnx final.mdl final.onnx
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    OnnxOptions options;
    options.Register(line);
    const auto [model, onnx_out] = line.Parse<2>();
    ExportOnnx(LoadModel(model), options, onnx_out);
  });
}
