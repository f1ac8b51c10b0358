#include "engine/panels.h"

#include <algorithm>
#include <array>

namespace timbre::engine {

namespace {

// A panel is read again for each block of input rows, so it should leave most of a core's private cache to the input.
constexpr int64_t kMaxPanelBytes = int64_t{400} << 10;

// Winograd's G for F(2, 3) and F(4, 3).
using WinogradRow = std::array<float, 3>;
constexpr std::array<WinogradRow, 4> kWinogradG2 = {{{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}}};
constexpr std::array<WinogradRow, 6> kWinogradG4 = {{{1 / 4.0F, 0, 0},
                                                     {-1 / 6.0F, -1 / 6.0F, -1 / 6.0F},
                                                     {-1 / 6.0F, 1 / 6.0F, -1 / 6.0F},
                                                     {1 / 24.0F, 1 / 12.0F, 1 / 6.0F},
                                                     {1 / 24.0F, -1 / 12.0F, 1 / 6.0F},
                                                     {0, 0, 1}}};

// Lays out the weights of a few output channels, and then interleaves them a cache line at a time.
class Packer {
 public:
  Packer(Convolution& convolution, const Panels& panels)
      : convolution_(convolution),
        conv_(convolution.Conv()),
        weights_(convolution.TakeWeights()),
        transform_(convolution.Operands() == Type::kU8 ? Transform::kNone : convolution.FastAlgorithm()),
        time_taps_(transform_ == Transform::kNone ? panels.planes : conv_.kernel_time),
        planes_(panels.planes),
        depthwise_(panels.depthwise),
        run_(panels.words * 4 / SizeOf(convolution.Operands())),
        words_(panels.words * planes_ * conv_.kernel_freq),
        taps_(run_ * conv_.kernel_freq * time_taps_),
        components_(run_ * conv_.kernel_freq * planes_),
        columns_(words_ * kColumns) {}

  void Pack(const Panels::Panel& panel) {
    const int64_t width = int64_t{panel.vectors} * convolution_.KernelSet().lanes;
    auto* const out = reinterpret_cast<uint32_t*>(panel.weights);
    for (int64_t first = 0; first < panel.channels; first += kColumns) {
      const int64_t count = std::min(kColumns, panel.channels - first);
      for (int64_t i = 0; i < count; ++i)
        Convert(Planes(panel.first_channel + first + i, panel.first_input), &columns_[i * words_]);
      for (int64_t word = 0, words = words_; word < words; ++word) {
        for (int64_t i = 0; i < count; ++i) out[word * width + first + i] = columns_[i * words + word];
      }
    }
  }

 private:
  static constexpr int64_t kColumns = 16;

  // The weights of one output channel, as [plane][kernel_freq][input].
  const Vector& Planes(int64_t channel, int64_t first_input) {
    const int64_t inputs = convolution_.InChannels() / conv_.groups;
    const int64_t offset = depthwise_ ? 0 : channel / (conv_.channels / conv_.groups) * inputs - first_input;
    const int64_t area = int64_t{conv_.kernel_freq} * time_taps_;
    if (conv_.groups > 1) std::ranges::fill(taps_, 0);
    for (int64_t tap = 0; tap < area; ++tap) {
      const float* from = &weights_[channel * inputs * area + tap];
      float* to = &taps_[(tap % time_taps_ * conv_.kernel_freq + tap / time_taps_) * run_ + offset];
      for (int64_t i = 0; i < inputs; ++i) to[i] = from[i * area];
    }
    if (transform_ == Transform::kNone) return taps_;
    const int64_t size = run_ * conv_.kernel_freq;
    for (int plane = 0; plane < planes_; ++plane) {
      const WinogradRow g = transform_ == Transform::kWinograd2 ? kWinogradG2[plane] : kWinogradG4[plane];
      for (int64_t i = 0; i < size; ++i)
        components_[plane * size + i] = g[0] * taps_[i] + g[1] * taps_[size + i] + g[2] * taps_[2 * size + i];
    }
    return components_;
  }

  void Convert(const Vector& values, uint32_t* words) const {
    if (convolution_.Operands() == Type::kU8) {
      std::ranges::transform(values, reinterpret_cast<int8_t*>(words), [](float x) { return static_cast<int8_t>(x); });
    } else {
      convolution_.KernelSet().map(RowsOf(values.data()),
                                   {reinterpret_cast<std::byte*>(words), 0, convolution_.Operands()}, 1,
                                   std::ssize(values), {});
    }
  }

  const Convolution& convolution_;
  const op::Conv& conv_;
  Vector weights_;
  Transform transform_;  // What is still to be done to the weights.
  int time_taps_;
  int planes_;
  bool depthwise_;
  int64_t run_;
  int64_t words_;
  Vector taps_;
  Vector components_;
  std::vector<uint32_t> columns_;
};

}  // namespace

Panels::Panels(Convolution& convolution, BumpAllocator& allocator)
    : planes(convolution.FastAlgorithm() == Transform::kNone ? convolution.Conv().kernel_time
                                                             : ComponentsOf(convolution.FastAlgorithm())),
      depthwise(IsDepthwise(convolution.Conv(), convolution.InChannels())) {
  const op::Conv& conv = convolution.Conv();
  const int64_t lanes = convolution.KernelSet().lanes;
  int groups = depthwise ? 1 : conv.groups;
  while (groups > 1 && (conv.groups % groups != 0 || conv.channels / groups < lanes)) --groups;
  const int64_t inputs = convolution.InChannels() / groups;
  const int64_t outputs = conv.channels / groups;
  if (!depthwise) words = DivideUp(inputs * SizeOf(convolution.Operands()), 4);
  if (convolution.Operands() == Type::kU8 && convolution.KernelSet().byte_products == ByteProducts::kShortSums)
    words = RoundUp(words, 2);

  const int64_t vector_bytes = words * planes * conv.kernel_freq * lanes * 4;
  const int64_t most = 4 * vector_bytes > kMaxPanelBytes ? 2 : convolution.KernelSet().max_vectors;
  const int64_t width = DivideUp(DivideUp(outputs, lanes), DivideUp(outputs, most * lanes)) * lanes;
  Packer packer(convolution, *this);
  bytes = groups * DivideUp(outputs, lanes) * vector_bytes;
  std::byte* next = allocator.Take(bytes);
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t first = 0; first < outputs; first += width) {
      const int64_t channels = std::min(width, outputs - first);
      const auto vectors = static_cast<int>(DivideUp(channels, lanes));
      all.push_back({group * outputs + first, channels, vectors, depthwise ? first : group * inputs, next,
                     vectors * vector_bytes});
      next += all.back().bytes;
      packer.Pack(all.back());
    }
  }
}

}  // namespace timbre::engine
