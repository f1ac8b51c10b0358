#include "extract/extraction_job.h"

#include <mutex>

#include "base/cpu.h"
#include "base/log.h"
#include "base/tool.h"
#include "extract/speech.h"

namespace timbre {

namespace {

// Utterances that wait to be sorted into batches. Its size bounds the job's memory.
class Window {
 public:
  Window(const Extractor& extractor, TableWriter& writer, int num_threads)
      : extractor_(extractor), writer_(writer), num_threads_(num_threads) {}

  void Add(const std::string& key, Pieces pieces) {
    constexpr int64_t kMaxFrames = 200'000;
    for (const Matrix& piece : pieces) frames_ += piece.Rows();
    keys_.push_back(key);
    utterances_.push_back(std::move(pieces));
    if (frames_ >= kMaxFrames) Flush();
  }

  void Flush() {
    const std::vector<Vector> embeddings = extractor_.Embed(utterances_, num_threads_);
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (!AllFinite<float>(embeddings[i]))
        throw Error("{}: the network overflowed. Check the scale of its input, or use --precision=fp32",
                    Quote(keys_[i]));
      writer_.Write(keys_[i], embeddings[i]);
    }
    keys_.clear();
    utterances_.clear();
    frames_ = 0;
  }

 private:
  const Extractor& extractor_;
  TableWriter& writer_;
  int num_threads_;
  std::vector<std::string> keys_;
  std::vector<Pieces> utterances_;
  int64_t frames_ = 0;
};

}  // namespace

void ExtractionJobOptions::Register(Options& options) {
  extractor.Register(options);
  utterances.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

void ExtractTable(const Model& model, const ExtractionJobOptions& options, const std::string& rspecifier,
                  const std::string& wspecifier) {
  KeepFreedMemory();
  UtteranceReader<Speech> reader(rspecifier, options.utterances.segments);
  TableWriter writer(wspecifier);
  const Extractor extractor(model, options.extractor);
  Log("extracting on {}", extractor.Network().Describe());

  // Features made another way spoil the whole job, not one item, so they are checked on delivery.
  bool features_checked = false;
  Window window(extractor, writer, options.job.num_threads);
  ForEachItem(
      reader, options.job,
      [&](const std::string& key, Speech speech) {
        if (auto* features = std::get_if<Matrix>(&speech))
          return std::pair(extractor.Prepare(std::move(*features)), true);
        return std::pair(
            extractor.Prepare(Decoder(std::get<AudioSource>(speech), options.utterances.channels).ReadAll(), key),
            false);
      },
      [&](const std::string& key, std::pair<Pieces, bool> prepared) {
        auto& [pieces, was_stored] = prepared;
        if (was_stored && !std::exchange(features_checked, true)) {
          CheckStoredFeatures(reader.Specifier().is_script ? reader.Specifier().rxfilename : "", extractor.Features());
        }
        window.Add(key, std::move(pieces));
      });
  window.Flush();
  writer.Commit();
}

}  // namespace timbre
