// The matrix product's kernels, one for each kind of operand and each size of a block.

HWY_BEFORE_NAMESPACE();
namespace timbre::engine::HWY_NAMESPACE {
namespace {

// kBlockRows * kMaxVectors is as many accumulators as the registers hold.
constexpr int kMaxVectors = HWY_REGISTERS > 16 ? 4 : 2;

enum class Dot { kF32, kDepthwise, kBf16, kExactBytes, kShortSums };

// Adds to each lane the dot product of that lane's words. For kExactBytes, `sum` holds integers.
template <Dot kDot>
Floats AddProducts(Floats sum, Floats input, Floats weights) {
  if constexpr (kDot == Dot::kBf16) {
    constexpr hn::ScalableTag<hwy::bfloat16_t> kHalves;
    Floats unused = sum;
    return hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(kHalves, weights), hn::BitCast(kHalves, input), sum,
                                         unused);
  } else if constexpr (kDot == Dot::kExactBytes) {
    // Highway has these instructions only in targets that also need newer ones. That would leave out Alder Lake,
    // Cascade Lake, Graviton 2 and Apple's M1, which would take at least twice as many instructions for the product.
#if HWY_ARCH_ARM
    asm(".arch_extension dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(input.raw), "w"(weights.raw));
#elif HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(input.raw), "x"(weights.raw));
#elif HWY_TARGET <= HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(input.raw), "v"(weights.raw));
#endif
    return sum;
  } else {
    return hn::MulAdd(input, weights, sum);
  }
}

// Adds the products of one word of each row.
template <Dot kDot, int kRows, int kVectors>
void AddWord(const std::byte* input, int64_t row_stride, const std::byte* weights, Floats* sums) {
  Floats column[kVectors];
  Unroll<kVectors>([&](int v) { column[v] = Read(kFloats, weights + v * kVectorBytes); });
  Unroll<kRows>([&](int row) {
    const std::byte* word = input + row * row_stride;
    Unroll<kVectors>([&](int v) {
      const Floats x = kDot == Dot::kDepthwise ? Read(kFloats, word + v * kVectorBytes) : SplatWord(word);
      sums[v * kRows + row] = AddProducts<kDot>(sums[v * kRows + row], x, column[v]);
    });
  });
}

// Adds the products of two words of bytes. That takes three multiplications, where exact sums would take four.
template <int kRows, int kVectors>
void AddShortSums(const std::byte* input, int64_t row_stride, const std::byte* weights, Floats* sums) {
  constexpr hn::ScalableTag<int16_t> kShorts;
  constexpr hn::ScalableTag<int8_t> kWeights;
  hn::Vec<decltype(kWeights)> columns[2 * kVectors];
  Unroll<2 * kVectors>([&](int v) { columns[v] = Read(kWeights, weights + v * kVectorBytes); });
  Unroll<kRows>([&](int row) {
    const Bytes first = hn::BitCast(kBytes, SplatWord(input + row * row_stride));
    const Bytes second = hn::BitCast(kBytes, SplatWord(input + row * row_stride + 4));
    Unroll<kVectors>([&](int v) {
      const auto shorts = hn::SatWidenMulPairwiseAdd(kShorts, first, columns[v]) +
                          hn::SatWidenMulPairwiseAdd(kShorts, second, columns[kVectors + v]);
      Floats& sum = sums[v * kRows + row];
      sum = hn::BitCast(kFloats, hn::BitCast(kInts, sum) + hn::WidenMulPairwiseAdd(kInts, shorts, hn::Set(kShorts, 1)));
    });
  });
}

// The sums of kRows of a block's kAllRows rows, as [vector][row].
template <Dot kDot, int kRows, int kAllRows, int kVectors>
void SumRows(const Product& product, const std::byte* rows, const std::byte* panel, const std::byte*& prefetch,
             Floats* sums) {
  constexpr int64_t kWords = kDot == Dot::kShortSums ? 2 : 1;
  Unroll<kRows * kVectors>([&](int i) { sums[i] = hn::Zero(kFloats); });
  const int64_t row_stride = product.row_stride;
  const int64_t prefetch_step = product.prefetch_step * kWords * kRows / kAllRows;
  for (int tap = 0; tap < product.taps; ++tap) {
    const std::byte* weights = panel + tap * product.weight_tap_stride;
    for (int run = 0; run < product.runs; ++run) {
      const std::byte* input = rows + tap * product.tap_stride + run * product.run_stride;
      const std::byte* const end = input + 4 * product.words;
      do {
        if constexpr (kDot == Dot::kShortSums) {
          AddShortSums<kRows, kVectors>(input, row_stride, weights, sums);
        } else {
          AddWord<kDot, kRows, kVectors>(input, row_stride, weights, sums);
        }
        if constexpr (kDot != Dot::kDepthwise && kRows > 1) __builtin_prefetch(prefetch += prefetch_step, 0, 2);
        weights += kWords * kVectors * kVectorBytes;
        input += kWords * 4;
      } while (kDot != Dot::kDepthwise && input != end);
    }
  }
  if constexpr (kDot == Dot::kExactBytes || kDot == Dot::kShortSums)
    Unroll<kRows * kVectors>([&](int i) { sums[i] = hn::ConvertTo(kFloats, hn::BitCast(kInts, sums[i])); });
}

template <Dot kDot, int kRows, int kVectors>
HWY_FLATTEN void Multiply(const Product& product) {
  // Short sums need twice the registers for weights, so a full block is done in halves.
  constexpr int kPart = kDot == Dot::kShortSums && kRows == kBlockRows ? kRows / 2 : kRows;
  constexpr int64_t kWidth = int64_t{kVectors} * kLanes;
  HWY_ALIGN float own[kRows * kWidth];
  Epilogue* const epilogue = product.epilogue;
  const bool is_plain = kRows == kBlockRows && epilogue != nullptr && IsPlain(*epilogue);
  const std::byte* prefetch = product.prefetch != nullptr ? product.prefetch : product.weights;
  for (int64_t block = 0; block < product.blocks; ++block) {
    float* const stored = epilogue != nullptr ? own : product.sums + block * kBlockRows * kWidth;
    if (epilogue != nullptr) epilogue->Prefetch(kRows);
#pragma GCC unroll 1
    for (int64_t row = 0; row < kRows; row += kPart) {
      Floats sums[kVectors * kPart];
      SumRows<kDot, kPart, kRows, kVectors>(product,
                                            product.input + block * product.input_step + row * product.row_stride,
                                            product.weights + block * product.weight_step, prefetch, sums);
      if (is_plain) {
        Unroll<kVectors>([&](int64_t v) {
          Block<kPart, AllLanes, true>{row, v * kLanes}.Finish(epilogue->function, sums + v * kPart, epilogue->out);
        });
      } else {
        Unroll<kVectors * kPart>(
            [&](int64_t i) { Write(stored + (row + i % kPart) * kWidth + i / kPart * kLanes, sums[i]); });
      }
    }
    if (epilogue == nullptr) continue;
    if (!is_plain)
      Map({reinterpret_cast<std::byte*>(own), 4 * kWidth}, epilogue->out, kRows, epilogue->channels,
          epilogue->function);
    epilogue->Advance();
  }
}

template <Dot kDot, int kRows = kBlockRows, int kVectors = kMaxVectors>
ProductKernel KernelOfSize(int rows, int vectors) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return KernelOfSize<kDot, kRows - 1, kVectors>(rows, vectors);
  }
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return KernelOfSize<kDot, kRows, kVectors - 1>(rows, vectors);
  }
  return Multiply<kDot, kRows, kVectors>;
}

template <ByteProducts kByteProducts>
ProductKernel ProductOf(Type operands, int rows, int vectors) {
  if constexpr (kMultipliesBf16) {
    if (operands == Type::kBf16) return KernelOfSize<Dot::kBf16>(rows, vectors);
  }
  if constexpr (kByteProducts != ByteProducts::kNone) {
    constexpr Dot kDot = kByteProducts == ByteProducts::kExact ? Dot::kExactBytes : Dot::kShortSums;
    if (operands == Type::kU8) return KernelOfSize<kDot>(rows, vectors);
  }
  return operands == Type::kF32 ? KernelOfSize<Dot::kF32>(rows, vectors) : nullptr;
}

}  // namespace
}  // namespace timbre::engine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
