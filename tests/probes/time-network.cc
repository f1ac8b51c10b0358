// For tests/bench/runtimes.py. Each line of standard input starts one pass, and it prints each item's seconds.
#include <chrono>
#include <iostream>

#include "base/tool.h"
#include "convert/import/import.h"
#include "convert/transforms/fold.h"
#include "engine/kernels.h"
#include "extract/extractor.h"
#include "table/job.h"

namespace timbre {
namespace {

constexpr std::string_view kUsage = R"(
Time the network alone on a table of features, or with no arguments, print the core's ceiling in GFLOP/s.

Usage: time-network [options] [<model> <feats-rspecifier>]
)";

double SecondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The best of many runs of the widest product, on numbers that stay in the first cache.
double Ceiling(const engine::Kernels& kernels, engine::Type type, int per_word) {
  constexpr int kWords = 64;
  constexpr int kTaps = 1000;
  const engine::ProductKernel multiply = kernels.product(type, engine::kBlockRows, kernels.max_vectors);
  if (multiply == nullptr) return 0;
  alignas(64) static std::array<std::byte, 1 << 15> zeros;
  alignas(64) std::array<float, 1024> sums{};
  double best = 1;
  for (int run = 0; run < 1000; ++run) {
    best = std::min(best, SecondsOf([&] {
                      multiply({.input = zeros.data(),
                                .row_stride = 4L * kWords,
                                .weights = zeros.data(),
                                .taps = kTaps,
                                .words = kWords,
                                .sums = sums.data()});
                    }));
  }
  return 2e-9 * kWords * kTaps * per_word * engine::kBlockRows * kernels.max_vectors * kernels.lanes / best;
}

void Run(CommandLine& line) {
  ExtractorOptions options;
  int num_threads = 1;
  options.Register(line);
  line.Add("num-threads", &num_threads, "Threads that share each item", {1, 64});
  const std::vector<std::string> arguments = line.Parse(0, 2);
  if (arguments.size() < 2) {
    const engine::Kernels& kernels = engine::ChosenKernels();
    std::cout << Ceiling(kernels, engine::Type::kF32, 1) << ' ' << Ceiling(kernels, engine::Type::kBf16, 2) << ' '
              << Ceiling(kernels, engine::Type::kU8, 4) << '\n';
    return;
  }
  const Model model = LoadNetwork(arguments[0]);
  const std::unique_ptr<Executor> executor =
      NewExecutor(FoldForInference(model, {}), options.compute, options.executor, 1);
  std::vector<Matrix> utterances;
  ReadTable<Matrix>(arguments[1], {}, [&](const std::string&, const Matrix& features) {
    Normalize(utterances.emplace_back(features), model.front_end.normalization);
  });
  for (std::string request; std::getline(std::cin, request);) {
    for (const Matrix& features : utterances)
      std::cout << SecondsOf([&] { executor->Run(std::array{&features}, num_threads); }) << ' ';
    std::cout << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace timbre

int main(int argc, char** argv) { return timbre::RunTool(argc, argv, timbre::kUsage, timbre::Run); }
