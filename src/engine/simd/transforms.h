// The input and output sides of each Transform. Winograd's matrices are those of Lavin and Gray 2016, "Fast algorithms
// for convolutional neural networks".

HWY_BEFORE_NAMESPACE();
namespace timbre::engine::HWY_NAMESPACE {
namespace {

// Halves are rounded to the odd neighbour, which has no bias and cannot overflow.
inline Bytes HalfSum(Bytes a, Bytes b) {
  const Bytes odd = hn::And(hn::Xor(a, b), hn::Set(kBytes, 1));
  return hn::Or(hn::AverageRound(a, b) - odd, odd);
}

// (a - b) / 2 + 128.
inline Bytes HalfDifference(Bytes a, Bytes b) {
  return hn::Or(hn::AverageRound(a, hn::Not(b)), hn::And(hn::Xor(a, b), hn::Set(kBytes, 1)));
}

inline void ToByteComponents(const std::byte* const* rows, Rows out, int64_t channels) {
  const std::byte* const from[] = {rows[0], rows[1], rows[2], rows[3]};
  ForChannels<kVectorBytes>(channels, [&](int64_t channel, auto lanes) {
    Bytes d[4];
    Unroll<4>([&](int i) { d[i] = ToggleOffset(Read(kBytes, from[i] + channel, lanes)); });
    const Bytes components[] = {HalfDifference(d[0], d[2]), HalfSum(d[1], d[2]), HalfDifference(d[2], d[1]),
                                HalfDifference(d[1], d[3])};
    Unroll<4>([&](int i) { Write(out.data + i * out.stride + channel, ToggleOffset(components[i]), lanes); });
  });
}

template <Transform kTransform>
void ToComponentsOf(const std::byte* const* rows, Type type, Rows out, int64_t channels) {
  constexpr int kSize = ComponentsOf(kTransform);
  const std::byte* from[kSize];
  Unroll<kSize>([&](int i) { from[i] = rows[i]; });
  ForChannels(channels, [&](int64_t channel, auto lanes) {
    Floats d[kSize];
    if (type == Type::kF32) {
      Unroll<kSize>([&](int i) { d[i] = Read(kFloats, from[i] + 4 * channel, lanes); });
    } else {
      Unroll<kSize>([&](int i) { d[i] = ReadBf16(from[i] + 2 * channel, lanes); });
    }
    const Block<kSize, decltype(lanes)> block{0, channel, lanes};
    if constexpr (kTransform == Transform::kWinograd2) {
      const Floats components[] = {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
      block.Store(out, components);
    } else {
      const Floats four = Splat(4);
      const Floats a = hn::NegMulAdd(four, d[2], d[4]);
      const Floats b = hn::NegMulAdd(four, d[1], d[3]);
      const Floats c = d[4] - d[2];
      const Floats e = d[3] - d[1];
      const Floats components[] = {hn::MulAdd(four, d[0] - d[2], c),   a + b, a - b, c + (e + e), c - (e + e),
                                   hn::NegMulAdd(four, e, d[5] - d[3])};
      block.Store(out, components);
    }
  });
}

HWY_FLATTEN void ToComponents(Transform transform, const std::byte* const* rows, Type type, const Rows& out,
                              int64_t channels) {
  if (type == Type::kU8) return ToByteComponents(rows, out, channels);
  if (transform == Transform::kWinograd2) return ToComponentsOf<Transform::kWinograd2>(rows, type, out, channels);
  ToComponentsOf<Transform::kWinograd4>(rows, type, out, channels);
}

// The frames of one group, in one vector of channels.
template <Transform kTransform>
void Combine(const ComponentSums& in, int64_t group, int64_t channel, Floats* y) {
  const auto m = [&](int64_t i) { return Read(kFloats, in.sums + (i * kBlockRows + group) * in.width + channel); };
  const Floats sum = m(1) + m(2);
  const Floats difference = m(1) - m(2);
  if constexpr (kTransform == Transform::kWinograd2) {
    y[0] = m(0) + sum;
    y[1] = difference - m(3);
    if (in.odd_offsets != nullptr) y[1] += Read(kFloats, in.odd_offsets + channel);
  } else {
    const Floats far_sum = m(3) + m(4);
    const Floats far_difference = m(3) - m(4);
    y[0] = m(0) + sum + far_sum;
    y[1] = hn::MulAdd(Splat(2), far_difference, difference);
    y[2] = hn::MulAdd(Splat(4), far_sum, sum);
    y[3] = hn::MulAdd(Splat(8), far_difference, difference) + m(5);
  }
}

template <Transform kTransform>
void FromComponentsOf(const ComponentSums in, const Epilogue& epilogue) {
  constexpr int64_t kFrames = FramesOf(kTransform);
  constexpr int kRows = 12;
  const bool is_plain = in.frames % kRows == 0 && IsPlain(epilogue);
  HWY_ALIGN float own[kBlockRows * kFrames * kWidestPanel];
  for (int64_t row = 0; row < in.frames; row += kRows) {
    for (int64_t channel = 0; channel < epilogue.channels; channel += kLanes) {
      Floats y[kRows];
      Unroll<kRows / kFrames>([&](int i) { Combine<kTransform>(in, row / kFrames + i, channel, y + i * kFrames); });
      if (is_plain) {
        Block<kRows, AllLanes, true>{row, channel}.Finish(epilogue.function, y, epilogue.out);
      } else {
        Unroll<kRows>([&](int i) { Write(own + (row + i) * kWidestPanel + channel, y[i]); });
      }
    }
  }
  if (!is_plain)
    Map({reinterpret_cast<std::byte*>(own), 4L * kWidestPanel}, epilogue.out, in.frames, epilogue.channels,
        epilogue.function);
}

HWY_FLATTEN void FromComponents(const ComponentSums& sums, const Epilogue& epilogue) {
  if (sums.transform == Transform::kWinograd2) return FromComponentsOf<Transform::kWinograd2>(sums, epilogue);
  FromComponentsOf<Transform::kWinograd4>(sums, epilogue);
}

}  // namespace
}  // namespace timbre::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
