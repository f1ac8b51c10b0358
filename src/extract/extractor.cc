#include "extract/extractor.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "audio/speech_detection.h"
#include "base/log.h"
#include "base/ordered_pool.h"
#include "convert/transforms/fold.h"
#include "engine/cpu_executor.h"

namespace timbre {

namespace {

// Returns how many leading `pieces` make a batch within the limits, with no piece more than a fifth padding.
size_t BatchSize(std::span<const Matrix* const> pieces, int64_t max_items, int64_t max_frames) {
  const int64_t longest = pieces[0]->Rows();
  const int64_t most = std::min({std::ssize(pieces), max_items, max_frames / longest});
  int64_t count = 1;
  while (count < most && 5 * pieces[count]->Rows() >= 4 * longest) ++count;
  return count;
}

}  // namespace

bool EveryFrameIsTheSame(const Matrix& features) {
  return features.Rows() > 1 && std::ranges::equal(features.Values().subspan(features.Cols()),
                                                   features.Values().first(features.Values().size() - features.Cols()));
}

void ExtractorOptions::RegisterNetwork(Options& options) {
  compute.Register(options);
  options.Add("position", &position, "Embedding to extract; empty for the model's default. nnet-info lists them");
  options.AddChoice("executor", &executor, {"auto", "engine", "onednn", "libtorch"},
                    "What runs the network; auto is the CPU engine, with oneDNN for AMX, or LibTorch for a GPU");
}

void ExtractorOptions::Register(Options& options) {
  RegisterNetwork(options);
  options.Add("batch-size", &batch_size, "Most utterances in a batch of LibTorch's", {1});
  options.Add("max-seconds", &max_seconds, "Utterances up to this long are embedded whole", {1});
  options.Add("piece-seconds", &piece_seconds,
              "Longer ones are split evenly into pieces of about this length, and averaged", {1});
}

Extractor::Extractor(const Model& model, ExtractorOptions options, int num_threads)
    : options_(std::move(options)),
      front_end_options_(model.front_end),
      front_end_(model.front_end.features),
      // A single frame is all zeros after mean normalisation, whoever spoke.
      min_frames_(std::max<int64_t>(model.graph.MinFrames(), 2)),
      dim_(model.graph.PositionDim(options_.position)),
      executor_(
          NewExecutor(FoldForInference(model, options_.position), options_.compute, options_.executor, num_threads)),
      threads_(std::make_unique<SharedThreads>(executor_->OnGpu() ? 1 : num_threads)) {
  if (model.graph.ShapeOf(model.graph.Position(options_.position)).has_time)
    throw Error("the network's output is a vector for each frame, and not an embedding. Use nnet-compute");
  if (model.detector) detector_.emplace(*model.detector);
  options_.piece_seconds = std::min(options_.piece_seconds, options_.max_seconds);
}

// The network's turns are widened, so that on speech the energy detector still sets the edges.
std::vector<TimeSpan> Extractor::FindSpeech(const AudioView& audio, int num_threads) const {
  constexpr double kMarginSeconds = 0.25;
  std::vector<TimeSpan> loud = DetectSpeech(audio, {});
  if (!detector_ || loud.empty()) return loud;
  std::vector<TimeSpan> voices;
  for (const auto& [time, track] : detector_->LocalTurns(audio, 0, num_threads))
    voices.push_back({time.start - kMarginSeconds, time.end + kMarginSeconds});
  return IntersectSpans(loud, MergeSpans(voices, 0));
}

const engine::Program* Extractor::Engine() const {
  const auto* own = dynamic_cast<const engine::CpuExecutor*>(executor_.get());
  return own == nullptr ? nullptr : &own->Plan();
}

void RequireFrames(int64_t frames, int64_t needed) {
  if (frames < needed) throw Error("it is too short: {} frames, and the network needs {}", frames, needed);
}

std::vector<FrameSpan> Extractor::PiecesOf(int64_t frames) const {
  std::vector<FrameSpan> pieces;
  if (const int64_t length = front_end_options_.piece_frames; length >= min_frames_) {
    for (int64_t first = 0; first + min_frames_ <= frames; first += length)
      pieces.push_back({first, std::min(length, frames - first)});
    return pieces;
  }
  const double seconds = frames * Features().FrameShiftMs() / 1000.0;
  if (seconds <= options_.max_seconds) return {{0, frames}};
  if (FirstMention("pieces"))
    Log("utterances over {} s are embedded as the mean of pieces of about {} s", options_.max_seconds,
        options_.piece_seconds);
  const int64_t count = std::clamp<int64_t>(std::llround(seconds / options_.piece_seconds), 1, frames / min_frames_);
  for (int64_t i = 0; i < count; ++i)
    pieces.push_back({frames * i / count, frames * (i + 1) / count - frames * i / count});
  return pieces;
}

std::vector<Vector> Extractor::Embed(const std::vector<Matrix>& pieces, int num_threads) const {
  // A CPU core is fastest on batches that nearly fit its cache; a GPU needs large batches.
  const int64_t max_frames = FrameLimit(executor_->OnGpu() ? 64000 : 2000);
  const auto turn = executor_->OnGpu() ? std::unique_lock(*gpu_) : std::unique_lock<std::mutex>();
  std::vector<const Matrix*> longest_first;
  for (const Matrix& piece : pieces) longest_first.push_back(&piece);
  std::ranges::stable_sort(longest_first, std::greater(), &Matrix::Rows);
  std::vector<Vector> embeddings(pieces.size());
  // The engine can share one piece among the threads, which is best while there are too few pieces for all.
  const bool shares_pieces = Engine() != nullptr && std::ssize(pieces) < 2L * num_threads;
  // A few threads pad batches faster than a GPU takes them, and each holds several in pinned memory.
  constexpr int kMostFeeders = 4;
  OrderedPool pool(shares_pieces ? 0
                                 : PoolThreads(executor_->OnGpu() ? std::min(num_threads, kMostFeeders) : num_threads));
  for (std::span<const Matrix* const> rest = longest_first; !rest.empty();) {
    const auto batch = rest.first(BatchSize(rest, options_.batch_size, max_frames));
    rest = rest.subspan(batch.size());
    pool.Submit([&, batch] {
      return [&, batch, finish = executor_->Start(batch, shares_pieces ? num_threads : 1)] {
        const Matrix rows = finish();
        for (int64_t row = 0; row < rows.Rows(); ++row)
          embeddings[batch[row] - pieces.data()].assign(rows.Row(row).begin(), rows.Row(row).end());
      };
    });
  }
  pool.DeliverAll();
  return embeddings;
}

}  // namespace timbre
