#include "engine/cpu_executor.h"

namespace timbre::engine {

namespace {

Precision ChoosePrecision(const Model& model, Precision wanted, const Kernels& kernels) {
  if (wanted == Precision::kInt8 && model.calibration.empty())
    throw Error(
        "--precision=int8 needs a quantised model, and this one is not. Run nnet-quantize, or use fp32 or bf16");
  if (wanted != Precision::kAuto) return wanted;
  if (!model.calibration.empty() && kernels.multiplies_u8) return Precision::kInt8;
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

Matrix CpuExecutor::Run(std::span<const Matrix* const> features) const {
  std::unique_ptr<Workspace> space;
  if (const std::scoped_lock lock(mutex_); idle_.empty()) {
    space = std::make_unique<Workspace>();
  } else {
    space = std::move(idle_.back());
    idle_.pop_back();
  }
  Vector values;
  for (const Matrix* item : features) std::ranges::copy(program_.Run(*item, *space), std::back_inserter(values));
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(space));
  const int64_t dim = program_.Network().PositionDim({});
  const int64_t rows = std::ssize(values) / dim;
  return {rows, dim, std::move(values)};
}

std::string CpuExecutor::Describe() const {
  const Kernels* kernels = program_.Options().kernels;
  const Precision precision = program_.Options().precision;
  const bool use_onednn = program_.Options().use_onednn;
  const bool is_int8 = precision == Precision::kInt8;
  const bool in_hardware =
      precision == Precision::kFp32 || (is_int8 ? kernels->multiplies_u8 : kernels->multiplies_bf16);
  return Format("cpu, {} ({}{}{})",
                is_int8                         ? "int8"
                : precision == Precision::kBf16 ? "bf16"
                                                : "fp32",
                kernels->name, use_onednn ? " and oneDNN" : "", in_hardware ? "" : ", which lacks it: fp32 is faster");
}

}  // namespace timbre::engine
