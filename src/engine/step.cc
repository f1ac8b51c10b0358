#include "engine/step.h"

namespace timbre::engine {

namespace {

std::vector<Value> WithOperands(std::vector<Value> values, const Formula& formula) {
  for (const Value operand : {formula.factor, formula.addend}) {
    if (operand >= 0) values.push_back(operand);
  }
  return values;
}

}  // namespace

void Formula::AppendAffine(const Vector& then_scale, const Vector& then_shift) {
  const bool first = IsAffine();
  Vector& own_scale = first ? scale : last_scale;
  Vector& own_shift = first ? shift : last_shift;
  own_scale.resize(then_scale.size(), 1);
  own_shift.resize(then_scale.size(), 0);
  for (size_t i = 0; i < then_scale.size(); ++i) {
    own_scale[i] *= then_scale[i];
    own_shift[i] = own_shift[i] * then_scale[i] + then_shift[i];
  }
}

Pointwise Formula::Constants(int64_t first) const {
  const auto from = [first](const Vector& values) { return values.empty() ? nullptr : &values[first]; };
  return {from(scale), from(shift), {}, {}, activation, ceiling, from(last_scale), from(last_shift)};
}

void Formula::Apply(const Kernels& kernels, const Workspace& space, const View& in, const View& out, int64_t begin,
                    int64_t end) const {
  Pointwise function = Constants();
  const bool along_time = out.frequencies == 1;
  for (int64_t time = begin; time < end; time = along_time ? end : time + 1) {
    const auto rows = [&](const View& view) { return along_time ? view.AlongTime(time) : view.AlongFrequency(time); };
    if (factor >= 0) function.factor = rows(space.views[factor]);
    if (addend >= 0) function.addend = rows(space.views[addend]);
    kernels.map(rows(in), rows(out), along_time ? end - begin : out.frequencies, out.channels, function);
  }
}

std::vector<Value> Stage::InputReads() const { return WithOperands(inputs, before); }
std::vector<Value> Stage::Reads() const { return WithOperands(InputReads(), after); }

}  // namespace timbre::engine
