#include "base/output.h"
#include "base/tool.h"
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
    const auto [model] = line.Parse<1>();
    WriteWholeFile("-", DescribeModel(Model::Read(model), as_json));
  });
}
