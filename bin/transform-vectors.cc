#include "backend/scoring/projection.h"
#include "base/tool.h"

constexpr std::string_view kUsage = R"(
Subtract a mean from each vector, apply a matrix, and scale to a length: those that are asked for, in this order.

Usage: transform-vectors [options] <vector-rspecifier> <vector-wspecifier>
 e.g.: transform-vectors --transform=lda.mat --length=root-of-dim scp:xvector.scp ark:-
)";

int main(int argc, char** argv) {
  using namespace timbre;
  return RunTool(argc, argv, kUsage, [](CommandLine& line) {
    ProjectionOptions options;
    Length length = Length::kKeep;
    JobOptions job;
    options.Register(line);
    line.AddChoice("length", &length, {"keep", "one", "root-of-dim"}, "Length to scale to; Kaldi's is the last");
    job.Register(line);
    line.AddTooFewOption();
    const auto [vectors_in, vectors_out] = line.Parse<2>();
    ProjectTable(options.Read(length), vectors_in, vectors_out, job);
  });
}
