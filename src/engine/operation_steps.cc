#include "engine/operation_steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/vectorize.h"
#include "engine/fusion.h"
#include "engine/lstm.h"
#include "engine/over_time.h"

namespace timbre::engine {

namespace {

// The arguments of one call of a step.
struct StepCall {
  const Kernels& kernels;
  const Stage& stage;
  Workspace& space;
  int64_t begin;
  int64_t end;

  const View& In(size_t i = 0) const { return space.views[stage.inputs[i]]; }
  const View& Out() const { return space.views[stage.output]; }
  Rows Weights(int64_t frequency) const { return stage.inputs.size() > 1 ? In(1).AlongTime(0, frequency) : Rows{}; }

  // Calls `change(from, to)` on each frame in fp32, [frequency][channel]. `change` returns the buffer with its result.
  template <class Change>
  void ByFrame(const Change& change, const Pointwise& then = {}) const {
    const int64_t size = In().frequencies * In().channels;
    float* const from = space.scratch.Floats(2 * size);
    for (int64_t time = begin; time < end; ++time) {
      kernels.map(In().AlongFrequency(time), RowsOf(from, In().channels), In().frequencies, In().channels, {});
      kernels.map(RowsOf(change(from, from + size), Out().channels), Out().AlongFrequency(time), Out().frequencies,
                  Out().channels, then);
    }
  }
};

// Transposes each frame from [rows][columns] to [columns][rows], or with `same_order` only copies it.
void Reorder(const StepCall& call, bool same_order, int64_t rows, int64_t columns) {
  if (call.In().data == call.Out().data) return;  // The layout has made one a view of the other.
  call.ByFrame([&](float* from, float* to) {
    if (same_order) return from;
    Transpose(from, rows, columns, columns, to, rows);
    return to;
  });
}

void Compute(const StepCall& call, const op::MaxPool& pool) {
  const int64_t channels = call.In().channels;
  float* const highest = call.space.scratch.Floats(channels);
  for (int64_t time = call.begin; time < call.end; ++time) {
    for (int64_t f = 0; f < call.In().frequencies; ++f) {
      std::fill_n(highest, channels, -INFINITY);
      call.kernels.reduce(Reduction::kMax, call.In().AlongTime(time * pool.stride, f), {}, nullptr, pool.frames,
                          channels, highest);
      call.kernels.map(RowsOf(highest), call.Out().AlongTime(time, f), 1, channels, {});
    }
  }
}

// The mean over time of each channel, or with `centre`, of its squared distance from that. Blocks are summed in double,
// since a waveform has too many frames for one sum in fp32.
Vector PreciseMean(const StepCall& call, const float* centre) {
  constexpr int64_t kBlockFrames = int64_t{50} * kBlockRows;
  const View& in = call.In();
  std::vector<double> sums(in.channels);
  Vector block(in.channels);
  for (int64_t time = 0; time < in.frames; time += kBlockFrames) {
    std::ranges::fill(block, 0);
    call.kernels.reduce(centre != nullptr ? Reduction::kSumOfSquares : Reduction::kSum, in.AlongTime(time), {}, centre,
                        std::min(kBlockFrames, in.frames - time), in.channels, block.data());
    std::ranges::transform(sums, block, sums.begin(), std::plus());
  }
  std::ranges::transform(sums, block.begin(), [&](double sum) { return static_cast<float>(sum / in.frames); });
  return block;
}

// The kernels take a frame's channels in their lanes, which is slow for one channel.
void NormalizeWaveform(const StepCall& call, const op::InstanceNorm& norm, float weight, float bias) {
  const std::span in(reinterpret_cast<const float*>(call.In().At(0)), call.In().frames);
  const double mean = std::reduce(in.begin(), in.end(), 0.0) / in.size();
  const double squares =
      std::transform_reduce(in.begin(), in.end(), 0.0, std::plus(), [&](double x) { return (x - mean) * (x - mean); });
  const auto scale = static_cast<float>(weight / std::sqrt(squares / in.size() + norm.epsilon));
  std::transform(in.begin() + call.begin, in.begin() + call.end, reinterpret_cast<float*>(call.Out().At(call.begin)),
                 [=, centre = static_cast<float>(mean)](float x) { return (x - centre) * scale + bias; });
}

void Compute(const StepCall& call, const op::Fold& fold) {
  Reorder(call, fold.frequency_major, call.In().frequencies, call.In().channels);
}

void Compute(const StepCall& call, const op::Unfold& unfold) {
  Reorder(call, unfold.frequency_major || call.Out().channels == 1, call.Out().channels, call.Out().frequencies);
}

void Compute(const StepCall& call, const op::Mean&) {
  for (int64_t f = 0; f < call.In().frequencies; ++f) {
    MeanOverTime(call.kernels, call.In().AlongTime(0, f), call.Weights(f), call.In().frames, call.In().channels,
                 reinterpret_cast<float*>(call.Out().At(0, f)));
  }
}

void Compute(const StepCall& call, const op::Deviation& deviation) {
  const View& in = call.In();
  float* const mean = call.space.scratch.Floats(in.channels);
  for (int64_t f = 0; f < in.frequencies; ++f) {
    const std::span out(reinterpret_cast<float*>(call.Out().At(0, f)), in.channels);
    MeanOverTime(call.kernels, in.AlongTime(0, f), call.Weights(f), in.frames, in.channels, mean);
    std::ranges::fill(out, 0);
    call.kernels.reduce(Reduction::kSumOfSquares, in.AlongTime(0, f), call.Weights(f), mean, in.frames, in.channels,
                        out.data());
    for (float& value : out) value = DeviationFrom(value, in.frames, call.stage.inputs.size() > 1, deviation);
  }
}

void Compute(const StepCall& call, const op::Softmax&) {
  const View& in = call.In();
  for (int64_t f = 0; f < in.frequencies; ++f) {
    SoftmaxOverTime(call.kernels, in.AlongTime(0, f), call.Out().AlongTime(0, f), in.frames, in.channels,
                    call.space.scratch.Floats(3 * in.channels));
  }
}

void Compute(const StepCall& call, const op::SegmentMean& segment) {
  const View& in = call.In();
  float* const mean = call.space.scratch.Floats(in.channels);
  for (int64_t first = 0; first < in.frames; first += segment.frames) {
    const int64_t frames = std::min<int64_t>(segment.frames, in.frames - first);
    for (int64_t f = 0; f < in.frequencies; ++f) {
      MeanOverTime(call.kernels, in.AlongTime(first, f), {}, frames, in.channels, mean);
      call.kernels.map(RowsOf(mean), call.Out().AlongTime(first, f), frames, in.channels, {});
    }
  }
}

void Compute(const StepCall& call, const op::Trim&) {
  Formula().Apply(call.kernels, call.space, call.In(), call.Out(), call.begin, call.end);
}

void Compute(const StepCall& call, const op::Repeat& repeat) {
  for (int64_t time = call.begin; time < call.end; ++time) {
    call.kernels.map(call.In().AlongFrequency(time / repeat.times), call.Out().AlongFrequency(time),
                     call.In().frequencies, call.In().channels, {});
  }
}

// Replaces each value by the mean of its group of `size` adjacent values.
Vector GroupMeans(Vector values, int size) {
  for (auto group = values.begin(); group != values.end(); group += size)
    std::fill_n(group, size, static_cast<float>(std::accumulate(group, group + size, 0.0) / size));
  return values;
}

void Compute(const StepCall& call, const op::Average& average) {
  const int64_t frequencies = call.In().frequencies;
  const int64_t channels = call.In().channels;
  call.ByFrame([&](const float* from, float* to) {
    if (average.over == op::Axis::kFrequency) {
      MeanOverTime(call.kernels, RowsOf(from, channels), {}, frequencies, channels, to);
      return to;
    }
    for (int64_t f = 0; f < frequencies; ++f, from += channels) to[f] = std::reduce(from, from + channels) / channels;
    return to;
  });
}

// The output of a Mix is in fp32.
void MixPosition(const StepCall& call, const Matrix& scales, int64_t time, int64_t frequency) {
  const std::span out(reinterpret_cast<float*>(call.Out().At(time, frequency)), scales.Cols());
  for (int64_t i = 0; i < scales.Rows(); ++i) {
    const Rows in = call.In(i).AlongTime(time, frequency);
    auto* values = reinterpret_cast<float*>(in.data);
    if (in.type != Type::kF32)
      call.kernels.map(in, RowsOf(values = call.space.scratch.Floats(scales.Cols())), 1, scales.Cols(), {});
    Vectorized([out, values, scale = scales.Row(i), adds = i > 0] {
      for (size_t c = 0; c < out.size(); ++c) out[c] = adds ? out[c] + scale[c] * values[c] : scale[c] * values[c];
    });
  }
}

struct StepFactory {
  const Kernels& kernels;
  const Model& model;
  const Layout& layout;
  const Stage& stage;

  template <class Body>
  Step With(Body body) const {
    return [&own_kernels = kernels, own = stage, body = std::move(body)](Workspace& space, int64_t begin, int64_t end) {
      body(StepCall{own_kernels, own, space, begin, end});
    };
  }

  const Tensor& Parameter(const char* name) const { return model.TensorOf(model.graph.Nodes()[stage.node], name); }

  template <class Op>
  Step operator()(const Op& operation) const {
    if constexpr (Op::kTrainingOnly || kJoinsFormula<Op> || kIsOneOf<Op, op::Input, op::Conv, op::Linear>) {
      throw Error("the engine takes a folded model, in which {} is no step of its own", Op::kName);
    } else {
      return With([operation](const StepCall& call) { Compute(call, operation); });
    }
  }

  Step operator()(const op::Slice&) const {
    return [](Workspace&, int64_t, int64_t) {};
  }

  Step operator()(const op::Concat&) const {
    std::vector<std::pair<size_t, int64_t>> copies;
    int64_t channels = 0;
    for (size_t i = 0; i < stage.inputs.size(); ++i) {
      if (!layout.IsStoredIn(stage.inputs[i], stage.output, channels)) copies.emplace_back(i, channels);
      channels += model.graph.ShapeOf(stage.inputs[i]).channels;
    }
    return With([copies](const StepCall& call) {
      for (const auto& [i, first] : copies) {
        Formula().Apply(call.kernels, call.space, call.In(i), call.Out().Channels(first, call.In(i).channels),
                        call.begin, call.end);
      }
    });
  }

  Step operator()(const op::InstanceNorm& norm) const {
    return With([norm, weight = Parameter("weight").values, bias = Parameter("bias").values](const StepCall& call) {
      if (call.In().type == Type::kF32 && call.In().time_stride == 4 && call.Out().time_stride == 4)
        return NormalizeWaveform(call, norm, weight[0], bias[0]);
      const Vector mean = GroupMeans(PreciseMean(call, nullptr), norm.group_channels);
      Formula affine{.scale = GroupMeans(PreciseMean(call, mean.data()), norm.group_channels), .shift = bias};
      for (size_t i = 0; i < mean.size(); ++i) {
        affine.scale[i] = static_cast<float>(weight[i] / std::sqrt(affine.scale[i] + norm.epsilon));
        affine.shift[i] -= mean[i] * affine.scale[i];
      }
      affine.Apply(call.kernels, call.space, call.In(), call.Out(), call.begin, call.end);
    });
  }

  Step operator()(const op::Attention& attention) const {
    std::vector<Vector> biases(attention.heads);
    for (const int64_t bucket : attention.buckets > 0 ? attention.Buckets() : op::Indices()) {
      for (int head = 0; head < attention.heads; ++head)
        biases[head].push_back(Parameter("weight").values[bucket * attention.heads + head]);
    }
    return With([biases](const StepCall& call) {
      const int64_t dim = call.Out().channels / std::ssize(biases);
      for (int64_t head = 0; head < std::ssize(biases); ++head) {
        const auto own = [&](const View& view) { return view.Channels(head * dim, dim); };
        const PositionBias bias{biases[head], biases[head].empty() ? View() : call.In(3).Channels(head, 1)};
        Attend(call.kernels, own(call.In(0)), own(call.In(1)), own(call.In(2)), bias, own(call.Out()), call.begin,
               call.end, call.space.scratch);
      }
    });
  }

  Step operator()(const op::AddPositions& positions) const {
    return With([frames = positions.frames, table = Parameter("weight").values](const StepCall& call) {
      const int64_t channels = call.In().channels;
      for (int64_t time = call.begin; time < call.end; ++time) {
        call.kernels.map(call.In().AlongTime(time), call.Out().AlongTime(time), 1, channels,
                         {.addend = RowsOf(&table[time % frames * channels])});
      }
    });
  }

  Step operator()(const op::Lstm&) const {
    const Node& node = model.graph.Nodes()[stage.node];
    return With([directions = std::array<LstmDirection, 2>{
                     {{kernels, model, node, false}, {kernels, model, node, true}}}](const StepCall& call) {
      for (const LstmDirection& direction : directions) direction.Run(call.In(), call.Out(), call.space.scratch);
    });
  }

  Step operator()(const op::LayerNorm& norm) const {
    const Formula affine{.scale = Parameter("weight").values, .shift = Parameter("bias").values};
    return With([affine, epsilon = static_cast<float>(norm.epsilon)](const StepCall& call) {
      const auto standardize = [&, channels = call.In().channels](float* from, float*) {
        for (int64_t f = 0; f < call.In().frequencies; ++f)
          call.kernels.standardize(from + f * channels, channels, epsilon);
        return from;
      };
      call.ByFrame(standardize, affine.Constants());
    });
  }

  Step operator()(const op::Mix&) const {
    const Tensor& weight = Parameter("weight");
    const int64_t columns = weight.shape[1];
    const int64_t channels = model.graph.ShapeOf(stage.output).channels;
    Vector shares(weight.values.size());
    SoftmaxOverTime(kernels, RowsOf(weight.values.data(), columns), RowsOf(shares.data(), columns), weight.shape[0],
                    columns, Vector(3 * columns).data());
    Matrix scales(weight.shape[0], channels);
    for (int64_t i = 0; i < scales.Rows(); ++i) {
      for (int64_t c = 0; c < channels; ++c) scales(i, c) = shares[i * columns + c % columns];
    }
    return With([scales](const StepCall& call) {
      for (int64_t time = call.begin; time < call.end; ++time) {
        for (int64_t f = 0; f < call.Out().frequencies; ++f) MixPosition(call, scales, time, f);
      }
    });
  }
};

}  // namespace

Step OperationStep(const Kernels& kernels, const Model& model, const Layout& layout, const Stage& stage) {
  const StepFactory factory{kernels, model, layout, stage};
  if (stage.node >= 0) return std::visit(factory, model.graph.Nodes()[stage.node].operation);
  return factory.With([](const StepCall& call) {
    call.stage.after.Apply(call.kernels, call.space, call.In(), call.Out(), call.begin, call.end);
  });
}

}  // namespace timbre::engine
