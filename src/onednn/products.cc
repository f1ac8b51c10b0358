// Runs convolutions with oneDNN, on tiles of a few fixed sizes, so that a new utterance length needs no new primitive.
#include "engine/products.h"

#include <omp.h>

#include <array>
#include <mutex>
#include <oneapi/dnnl/dnnl.hpp>

#include "base/error.h"

namespace timbre::engine {

namespace {

using DataType = dnnl::memory::data_type;
using Description = dnnl::memory::desc;
using Dims = dnnl::memory::dims;
using Tag = dnnl::memory::format_tag;

constexpr int64_t kTileBytes = int64_t{512} << 10;
constexpr int64_t kSizes = 4;

// Keeps oneDNN to one thread, since each utterance has its own. The caller's OpenMP thread count is restored.
template <class Function>
void OnThisThread(Function function) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(1);
  try {
    function();
  } catch (const dnnl::error& error) {
    omp_set_num_threads(before);
    throw Error("oneDNN failed: {}. Use --executor=engine", error.what());
  }
  omp_set_num_threads(before);
}

DataType TypeOf(Type type) {
  return type == Type::kF32 ? DataType::f32 : type == Type::kBf16 ? DataType::bf16 : DataType::u8;
}

class TiledConvolution {
 public:
  explicit TiledConvolution(Convolution& convolution)
      : convolution_(std::move(convolution)), conv_(convolution_.Conv()) {
    const int64_t frame_bytes = convolution_.StagedFrameBytes() * convolution_.StagedStride() + SumsPerFrame() * 4;
    unit_ = RoundUp(std::clamp<int64_t>(kTileBytes / frame_bytes, 1, 256), 2 * kSizes) / kSizes;
    Vector values = convolution_.TakeWeights();
    const int64_t inputs = convolution_.InChannels() / conv_.groups;
    const int64_t outputs = conv_.channels / conv_.groups;
    const int64_t area = int64_t{conv_.kernel_time} * conv_.kernel_freq;
    const Dims dims = Axes({conv_.groups, outputs, inputs}, conv_.kernel_time, conv_.kernel_freq);
    const Dims strides = Axes({outputs * inputs * area, inputs * area, area}, 1, conv_.kernel_time);
    const DataType type = convolution_.Operands() == Type::kU8 ? DataType::s8 : TypeOf(convolution_.Operands());
    weights_ = dnnl::memory(Describe(kSizes * unit_, {dims, type, Tag::any}).weights_desc(), engine_);
    dnnl::memory plain({dims, DataType::f32, strides}, engine_, values.data());
    dnnl::stream stream(engine_);
    dnnl::reorder(plain, weights_).execute(stream, plain, weights_);
    stream.wait();
  }

  void Run(Workspace& space, int64_t begin, int64_t end) {
    begin *= convolution_.FramesInOne();
    end *= convolution_.FramesInOne();
    dnnl::stream stream(engine_);
    for (int64_t time = begin; time < end; time += kSizes * unit_) {
      const int64_t frames = std::min(kSizes * unit_, end - time);
      const Tile& tile = TileFor(DivideUp(frames, unit_));
      std::byte* const staged = space.staged.AtLeast(tile.description.src_desc().get_size());
      const int64_t sum_bytes = RoundUp(tile.description.dst_desc().get_size(), kCacheLine);
      std::byte* const sums = space.scratch.AtLeast(sum_bytes + tile.description.scratchpad_desc().get_size());
      convolution_.StageTile(space, time, frames, staged, convolution_.StagedFrameBytes());
      tile.primitive.execute(stream,
                             {{DNNL_ARG_SRC, {tile.description.src_desc(), engine_, staged}},
                              {DNNL_ARG_WEIGHTS, weights_},
                              {DNNL_ARG_DST, {tile.description.dst_desc(), engine_, sums}},
                              {DNNL_ARG_SCRATCHPAD, {tile.description.scratchpad_desc(), engine_, sums + sum_bytes}}});
      stream.wait();
      Epilogue epilogue = convolution_.EpilogueAt(space, {time, 1, 0, 0, conv_.channels});
      for (int64_t frequency = 0; frequency < convolution_.OutFrequencies(); ++frequency, epilogue.Advance()) {
        convolution_.KernelSet().map({sums + 4 * frequency * conv_.channels, 4 * SumsPerFrame()}, epilogue.out, frames,
                                     conv_.channels, epilogue.function);
      }
    }
  }

 private:
  struct Tile {
    std::once_flag made;
    dnnl::convolution_forward::primitive_desc description;
    dnnl::convolution_forward primitive;
  };

  int64_t SumsPerFrame() const { return convolution_.OutFrequencies() * conv_.channels; }

  // oneDNN's kernels vectorise along the last axis, so a frequency axis of size 1 is left out.
  bool HasFrequency() const { return convolution_.InFrequencies() > 1 || conv_.pad_freq > 0; }

  Dims Axes(Dims first, int64_t time, int64_t frequency) const {
    first.push_back(time);
    if (HasFrequency()) first.push_back(frequency);
    return first;
  }

  dnnl::convolution_forward::primitive_desc Describe(int64_t frames, const Description& weights) const {
    const Tag order = HasFrequency() ? Tag::nhwc : Tag::nwc;
    const Description input(
        Axes({1, convolution_.InChannels()}, convolution_.StagedFrames(frames), convolution_.InFrequencies()),
        TypeOf(convolution_.Operands()), order);
    const Description sums(Axes({1, conv_.channels}, frames, convolution_.OutFrequencies()), DataType::f32, order);
    const Dims padding = Axes({}, 0, conv_.pad_freq);
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return {engine_,
            dnnl::prop_kind::forward_inference,
            dnnl::algorithm::convolution_direct,
            input,
            weights,
            sums,
            Axes({}, convolution_.StagedStride(), conv_.stride_freq),
            Axes({}, conv_.dilation_time - 1, conv_.dilation_freq - 1),
            padding,
            padding,
            attributes};
  }

  // A tile size that needs another weight layout would run oneDNN's slow reference code, so a larger size is used.
  const Tile& TileFor(int64_t units) {
    Tile& tile = tiles_[units - 1];
    std::call_once(tile.made, [&] {
      const Description packed = weights_.get_desc();
      const Description any(packed.get_dims(), packed.get_data_type(), Tag::any);
      do {
        tile.description = Describe(units * unit_, any);
      } while (tile.description.weights_desc() != packed && ++units <= kSizes);
      tile.primitive = dnnl::convolution_forward(tile.description);
    });
    return tile;
  }

  Convolution convolution_;
  const op::Conv& conv_;
  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::memory weights_;
  int64_t unit_ = 0;  // A tile has from 1 to kSizes times as many frames.
  std::array<Tile, kSizes> tiles_;
};

}  // namespace

void TimbreOneDnnProducts(Convolution& convolution, Step& step) {
  OnThisThread([&] {
    step = [tiled = std::make_shared<TiledConvolution>(convolution)](Workspace& space, int64_t begin, int64_t end) {
      OnThisThread([&] { tiled->Run(space, begin, end); });
    };
  });
}

}  // namespace timbre::engine
