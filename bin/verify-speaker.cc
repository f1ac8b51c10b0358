#include "base/log.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/verifier.h"

constexpr std::string_view kUsage = R"(
Say whether two recordings are of one speaker: print a natural log-likelihood ratio, and then "accept" or "reject".
That takes the default model or one from nnet-deploy. Any other gives the cosine of the embeddings, from -1 to 1.
Only detected speech counts. With too little of it there is no decision, and the exit status is 1.

Usage: verify-speaker [options] [<model>] <audio> <audio>
 e.g.: verify-speaker first.m4a second.m4a
       verify-speaker exp/default/deploy.mdl first.wav second.wav
       verify-speaker hf:Wespeaker/wespeaker-resnet34-LM first.wav second.wav
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    VerifierOptions options;
    std::optional<double> threshold;
    bool as_json = false;
    bool exit_code = false;
    int num_threads = 1;
    line.Add("threshold", &threshold, "Lowest score to accept, in place of the model's");
    line.Add("json", &as_json, "Print one JSON object");
    line.Add("exit-code", &exit_code, "Exit with status 3 for a reject");
    options.Register(line);
    AddThreadsOption(line, &num_threads);
    std::vector<std::string> arguments = line.Parse(2, 3);
    const auto model = TakeModelArgument(arguments, 3);

    const Verifier verifier(LoadNetworkOrDefault(model), options, num_threads);
    if (exit_code && !threshold && !verifier.HasChain())
      throw UsageError("--exit-code needs a decision. Use a model from nnet-deploy, or give --threshold");
    const Voiceprint enrolled = verifier.Embed(Input(arguments[0]));
    const Decision decision = verifier.Decide(enrolled, verifier.Embed(Input(arguments[1])), threshold);
    if (decision.false_accept_rate)
      Log("decided for a false-accept rate of {:.3g}%", 100 * *decision.false_accept_rate);
    WriteWholeFile("-", as_json ? decision.ToJson() : decision.ToText());
    if (exit_code && decision.Accepted() == false) line.SetExitStatus(3);
  });
}
