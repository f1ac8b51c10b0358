#include "engine/cpu_executor.h"

#include "engine/team.h"

namespace timbre::engine {

namespace {

Precision ChoosePrecision(const Model& model, Precision wanted, const Kernels& kernels) {
  if (wanted == Precision::kInt8 && model.calibration.empty())
    throw Error(
        "--precision=int8 needs a quantised model, and this one is not. Run nnet-quantize, or use fp32 or bf16");
  if (wanted != Precision::kAuto) return wanted;
  if (!model.calibration.empty() && kernels.byte_products != ByteProducts::kNone) return Precision::kInt8;
  return kernels.multiplies_bf16 ? Precision::kBf16 : Precision::kFp32;
}

Program ProgramOf(Model model, Precision wanted, bool use_onednn, const Kernels& kernels, int num_threads) {
  const Precision precision = ChoosePrecision(model, wanted, kernels);
  return {std::move(model),
          {.kernels = &kernels, .precision = precision, .use_onednn = use_onednn, .num_threads = num_threads}};
}

}  // namespace

CpuExecutor::CpuExecutor(Model model, Precision precision, bool use_onednn, const Kernels& kernels, int packing_threads)
    : program_(ProgramOf(std::move(model), precision, use_onednn, kernels, packing_threads)) {}

std::unique_ptr<Workspace> CpuExecutor::TakeWorkspace() const {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Workspace>();
  std::unique_ptr<Workspace> space = std::move(idle_.back());
  idle_.pop_back();
  return space;
}

Matrix CpuExecutor::Run(std::span<const Matrix* const> features, int num_threads) const {
  std::vector<std::unique_ptr<Workspace>> spaces;
  spaces.push_back(TakeWorkspace());
  Vector values;
  for (const Matrix* item : features) {
    program_.MemoryLayout().SetViews(*item, *spaces[0]);
    std::vector<Workspace*> team(num_threads > 1 ? std::min(num_threads, UsefulThreads(program_, *spaces[0])) : 1);
    while (spaces.size() < team.size()) spaces.push_back(TakeWorkspace());
    for (size_t i = 0; i < team.size(); ++i) team[i] = spaces[i].get();
    RunInTeam(program_, team);
    std::ranges::copy(program_.Output(*spaces[0]), std::back_inserter(values));
  }
  // The first workspace, which alone holds the values, goes on top, so that it is the first again.
  const std::scoped_lock lock(mutex_);
  std::move(spaces.rbegin(), spaces.rend(), std::back_inserter(idle_));
  const int64_t dim = program_.Network().PositionDim({});
  const int64_t rows = std::ssize(values) / dim;
  return {rows, dim, std::move(values)};
}

std::string CpuExecutor::Describe() const {
  const Kernels* kernels = program_.Options().kernels;
  const Precision precision = program_.Options().precision;
  const bool use_onednn = program_.Options().use_onednn;
  const bool is_int8 = precision == Precision::kInt8;
  const bool in_hardware = precision == Precision::kFp32 ||
                           (is_int8 ? kernels->byte_products != ByteProducts::kNone : kernels->multiplies_bf16);
  return Format("cpu, {} ({}{}{})",
                is_int8                         ? "int8"
                : precision == Precision::kBf16 ? "bf16"
                                                : "fp32",
                NameOf(kernels->instructions), use_onednn ? " and oneDNN" : "",
                in_hardware ? "" : ", which lacks it: fp32 is faster");
}

}  // namespace timbre::engine
