#include "base/output.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "graph/model_info.h"

constexpr std::string_view kUsage = R"(
Describe a model: its size without the classifier, its cost, its positions and its front end.

Usage: nnet-info [options] <model>
 e.g.: nnet-info --json final.mdl
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    bool as_json = false;
    line.Add("json", &as_json, "Print one JSON object");
    bool layers = false;
    line.Add("layers", &layers, "Print each layer's output, parameters and operations per second of audio instead");
    bool tensors = false;
    line.Add("tensors", &tensors, "Print the name and shape of each tensor instead");
    bool labels = false;
    line.Add("labels", &labels, "Print the name of each row of the classifier instead");
    const Model model = LoadModel(line.Parse<1>()[0]);

    if (labels) return WriteWholeFile("-", model.labels.empty() ? "" : Join(model.labels, "\n") + "\n");
    if (layers) return WriteWholeFile("-", DescribeLayers(model, as_json));
    WriteWholeFile("-", tensors ? DescribeTensors(model) : DescribeModel(model, as_json));
  });
}
