// Kernels that take each channel on its own: fused pointwise functions, reductions over rows, and an LSTM's gates.

HWY_BEFORE_NAMESPACE();
namespace timbre::engine::HWY_NAMESPACE {
namespace {

// Not inlined, so that these activations' constants do not take registers from the usual case, ReLU.
HWY_NOINLINE HWY_FLATTEN void Activate(Activation activation, Floats* x, int count) {
  const auto apply = [&](auto function) {
    for (int i = 0; i < count; ++i) x[i] = function(x[i]);
  };
  switch (activation) {
    case Activation::kSigmoid: return apply([&](Floats y) { return Sigmoid(y); });
    case Activation::kTanh: return apply([&](Floats y) { return Tanh(y); });
    case Activation::kSilu: return apply([&](Floats y) { return y * Sigmoid(y); });
    case Activation::kGelu: return apply([&](Floats y) { return Gelu(y); });
    case Activation::kGeluTanh:
      return apply([&](Floats y) { return y * Sigmoid(y * Polynomial(y * y, 1.59576912F, 1.59576912F * 0.044715F)); });
    case Activation::kLeakyRelu: return apply([&](Floats y) { return AtLeast(y, Splat(0.01F) * y); });
    case Activation::kAbs: return apply([&](Floats y) { return hn::Abs(y); });
    default: return apply([&](Floats y) { return Exp(y); });
  }
}

// One SIMD vector of channels in kRows rows. Each branch on a type or function is taken once for all the rows.
// With kPlain, the caller has checked IsPlain.
template <int kRows, class Count, bool kPlain = false>
struct Block {
  int64_t row;
  int64_t channel;
  Count lanes;

  // Calls take(i, row i of `from`).
  template <class Take>
  void ForEachRow(const Rows& from, Take take) const {
    const int64_t stride = from.stride;
    const std::byte* first = from.data + row * stride;
    if (!kPlain && from.one_channel) [[unlikely]] {
      Unroll<kRows>([&](int i) {
        const std::byte* at = first + i * stride;
        take(i, from.type == Type::kF32 ? SplatWord(at) : hn::BroadcastLane<0>(ReadBf16(at, 1)));
      });
    } else if ((kPlain && !kMultipliesBf16) || from.type == Type::kF32) {
      Unroll<kRows>([&](int i) { take(i, Read(kFloats, first + i * stride + 4 * channel, lanes)); });
    } else {
      Unroll<kRows>([&](int i) { take(i, ReadBf16(first + i * stride + 2 * channel, lanes)); });
    }
  }

  void Load(const Rows& from, Floats* x) const {
    ForEachRow(from, [&](int i, Floats value) { x[i] = value; });
  }

  void Store(const Rows& to, const Floats* x) const {
    const int64_t stride = to.stride;
    std::byte* first = to.data + row * stride;
    if (to.type == Type::kF32) {
      Unroll<kRows>([&](int i) { Write(first + i * stride + 4 * channel, x[i], lanes); });
    } else if ((kPlain && !kMultipliesBf16) || to.type == Type::kU8) {
      Unroll<kRows>([&](int i) { Write(first + i * stride + channel, ToU8(x[i]), lanes); });
    } else {
      Unroll<kRows>([&](int i) { Write(first + i * stride + 2 * channel, ToBf16(x[i]), lanes); });
    }
  }

  void Affine(const float* scales, const float* shifts, Floats* x) const {
    if (scales == nullptr) return;
    const Floats scale = Read(kFloats, scales + channel, lanes);
    const Floats shift = Read(kFloats, shifts + channel, lanes);
    Unroll<kRows>([&](int i) { x[i] = hn::MulAdd(x[i], scale, shift); });
  }

  void Multiply(const Rows& by, Floats* x) const {
    if (by.data != nullptr) ForEachRow(by, [&](int i, Floats factor) { x[i] *= factor; });
  }

  // Stores `function` of x.
  void Finish(const Pointwise& function, Floats* x, const Rows& out) const {
    Affine(function.scale, function.shift, x);
    Multiply(function.factor, x);
    if (function.addend.data != nullptr) ForEachRow(function.addend, [&](int i, Floats addend) { x[i] += addend; });
    if (function.activation == Activation::kClamp) {
      Unroll<kRows>([&](int i) { x[i] = AtMost(AtLeast(x[i], Splat(0)), Splat(function.ceiling)); });
    } else if (!kPlain && function.activation != Activation::kNone) {
      Floats activated[kRows];
      Unroll<kRows>([&](int i) { activated[i] = x[i]; });
      Activate(function.activation, activated, kRows);
      Unroll<kRows>([&](int i) { x[i] = activated[i]; });
    }
    Affine(function.last_scale, function.last_shift, x);
    Store(out, x);
  }
};

inline bool IsPlain(const Rows& rows) { return !rows.one_channel && (kMultipliesBf16 || rows.type != Type::kBf16); }

// Whether the epilogue is of the usual kind, which is short enough to run on sums that are still in registers.
inline bool IsPlain(const Epilogue& epilogue) {
  const Pointwise& function = epilogue.function;
  return epilogue.channels % kLanes == 0 && function.activation <= Activation::kClamp && IsPlain(epilogue.out) &&
         IsPlain(function.factor) && IsPlain(function.addend);
}

template <int kRows>
void MapRows(const Rows& in, const Rows& out, int64_t row, int64_t channels, const Pointwise& function) {
  ForChannels(channels, [&](int64_t channel, auto lanes) {
    const Block<kRows, decltype(lanes)> block{row, channel, lanes};
    Floats x[kRows];
    block.Load(in, x);
    block.Finish(function, x, out);
  });
}

HWY_NOINLINE HWY_FLATTEN void Map(const Rows& in, const Rows& out, int64_t rows, int64_t channels,
                                  const Pointwise& function) {
  int64_t row = 0;
  if (IsPlain(in) && IsPlain(Epilogue{out, channels, function})) {
    // Copies, since the compiler takes a vector's store to change any memory.
    const Rows from = in;
    const Epilogue own{out, channels, function};
    for (; row + kBlockRows <= rows; row += kBlockRows) {
      for (int64_t channel = 0; channel < channels; channel += kLanes) {
        const Block<kBlockRows, AllLanes, true> block{row, channel};
        Floats x[kBlockRows];
        block.Load(from, x);
        block.Finish(own.function, x, own.out);
      }
    }
  }
  for (; row + kBlockRows <= rows; row += kBlockRows) MapRows<kBlockRows>(in, out, row, channels, function);
  for (; row < rows; ++row) MapRows<1>(in, out, row, channels, function);
}

template <int kRows>
void ReduceRows(Reduction kind, const Rows& in, const Rows& weights, const float* centre, int64_t row, int64_t channels,
                float* totals) {
  ForChannels(channels, [&](int64_t channel, auto lanes) {
    const Block<kRows, decltype(lanes)> block{row, channel, lanes};
    Floats x[kRows];
    block.Load(in, x);
    if (centre != nullptr) Unroll<kRows>([&](int i) { x[i] -= Read(kFloats, centre + channel, lanes); });
    if (kind == Reduction::kSumOfSquares) Unroll<kRows>([&](int i) { x[i] *= x[i]; });
    block.Multiply(weights, x);
    Floats total = Read(kFloats, totals + channel, lanes);
    if (kind == Reduction::kMax) {
      Unroll<kRows>([&](int i) { total = AtLeast(total, x[i]); });
    } else {
      Unroll<kRows - 1>([&](int i) { x[0] += x[i + 1]; });
      total += x[0];
    }
    Write(totals + channel, total, lanes);
  });
}

HWY_FLATTEN void Reduce(Reduction kind, const Rows& in, const Rows& weights, const float* centre, int64_t rows,
                        int64_t channels, float* totals) {
  int64_t row = 0;
  for (; row + kBlockRows <= rows; row += kBlockRows)
    ReduceRows<kBlockRows>(kind, in, weights, centre, row, channels, totals);
  for (; row + 3 <= rows; row += 3) ReduceRows<3>(kind, in, weights, centre, row, channels, totals);
  for (; row < rows; ++row) ReduceRows<1>(kind, in, weights, centre, row, channels, totals);
}

HWY_FLATTEN void Standardize(float* row, int64_t channels, float epsilon) {
  Floats sum = Splat(0);
  ForChannels(channels, [&](int64_t i, auto lanes) { sum += Read(kFloats, row + i, lanes); });
  const Floats mean = hn::SumOfLanes(kFloats, sum) / Splat(channels);
  Floats squares = Splat(0);
  ForChannels(channels, [&](int64_t i, auto lanes) {
    Floats centred = Read(kFloats, row + i, lanes) - mean;
    if constexpr (std::is_same_v<decltype(lanes), int>)
      centred = hn::IfThenElseZero(hn::FirstN(kFloats, lanes), centred);
    squares = hn::MulAdd(centred, centred, squares);
  });
  const Floats scale = Splat(1) / hn::Sqrt(hn::SumOfLanes(kFloats, squares) / Splat(channels) + Splat(epsilon));
  ForChannels(channels,
              [&](int64_t i, auto lanes) { Write(row + i, (Read(kFloats, row + i, lanes) - mean) * scale, lanes); });
}

// Two loops, since one would be a single long chain of dependent operations.
HWY_FLATTEN void LstmCell(const float* from_input, const float* from_state, int64_t hidden, float* cell, float* state) {
  const auto gate = [&](int64_t at, auto lanes) {
    return Read(kFloats, from_input + at, lanes) + Read(kFloats, from_state + at, lanes);
  };
  ForChannels(hidden, [&](int64_t i, auto lanes) {
    const Floats added = Sigmoid(gate(i, lanes)) * Tanh(gate(2 * hidden + i, lanes));
    Write(cell + i, hn::MulAdd(Sigmoid(gate(hidden + i, lanes)), Read(kFloats, cell + i, lanes), added), lanes);
  });
  ForChannels(hidden, [&](int64_t i, auto lanes) {
    Write(state + i, Sigmoid(gate(3 * hidden + i, lanes)) * Tanh(Read(kFloats, cell + i, lanes)), lanes);
  });
}

}  // namespace
}  // namespace timbre::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
