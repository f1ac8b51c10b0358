#include "base/tool.h"
#include "convert/import.h"
#include "decide/judge.h"

constexpr std::string_view kUsage = R"(
Print how alike the speakers of two recordings are: the cosine of their embeddings, from -1 to 1.
A model from nnet-deploy gives a natural log-likelihood ratio instead, and then "accept" or "reject".

Usage: verify-speaker [options] <model> <audio> <audio>
 e.g.: verify-speaker exp/default/deploy.mdl first.wav second.wav
       verify-speaker hf:Wespeaker/wespeaker-resnet34-LM first.wav second.wav
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    JudgeOptions options;
    std::optional<double> threshold;
    bool as_json = false;
    line.Add("threshold", &threshold, "Lowest score to accept, in place of the model's");
    line.Add("json", &as_json, "Print one JSON object");
    options.Register(line);
    const auto [model, first, second] = line.Parse<3>();

    const Judge judge(LoadNetwork(model), options);
    const Voiceprint enrolled = judge.Hear(Input(first));
    const double score = judge.Compare(enrolled, judge.Hear(Input(second)));
    WriteWholeFile("-",
                   DescribeVerdict(score, threshold ? threshold : judge.Chain().threshold, judge.HasChain(), as_json));
  });
}
