#include "extract/extraction_job.h"

#include <future>

#include "base/cpu.h"
#include "base/log.h"
#include "base/random.h"
#include "base/tool.h"
#include "extract/journal.h"
#include "table/item_identity.h"

namespace timbre {

namespace {

Settings OutputAffectingSettings(const ExtractionJobOptions& options) {
  Settings settings = SettingsOf(options.extractor);
  for (const char* name : {"batch-size", "device", "precision"}) settings.erase(name);
  settings.merge(SettingsOf(options.selection));
  settings.merge(SettingsOf(options.utterances.channels));
  return settings;
}

// Hashes the model, the executor and the options that change the embeddings by more than rounding. Defaults are left
// out, so that a later release with more options can resume from the same journal.
uint64_t Fingerprint(const Model& model, const ExtractionJobOptions& options, const Extractor& extractor) {
  const std::string executor = extractor.Network().Describe();
  uint64_t hash = StableHash(executor.substr(0, executor.find(" (")), FingerprintOf(model));
  const Settings defaults = OutputAffectingSettings({});
  for (const auto& [name, value] : OutputAffectingSettings(options)) {
    if (value != defaults.at(name)) hash = StableHash(Format("{}={}\n", name, value), hash);
  }
  return hash;
}

class Extraction {
 public:
  Extraction(const Model& model, const ExtractionJobOptions& options, const std::string& rspecifier,
             const std::string& wspecifier)
      : options_(options),
        reader_(rspecifier, options.utterances.segments),
        writer_(wspecifier, options.output),
        origin_(std::async(std::launch::async,
                           [&] { return OriginOf(model, options.extractor.position, options.selection); })),
        extractor_(model, options.extractor, options.job.num_threads) {
    options.selection.Validate(extractor_);
    Log("extracting on {}", extractor_.Network().Describe());
    if (!writer_.File().empty()) journal_.emplace(writer_.File(), Fingerprint(model, options, extractor_));
  }

  void Run() {
    TableJob job(options_.job, reader_.Specifier(), CountItems(reader_.Specifier()));
    while (auto item = reader_.Next()) {
      WithContext(item->where, [&] { keys_.Add(item->key); });
      const uint64_t identity = journal_ ? ItemFingerprint(item->key, item->source) : 0;
      const bool resuming = journal_ && journal_->HasMore();
      if (resuming && journal_->Skip(identity)) {
        job.CountDone();
        continue;
      }
      job.Add(item->key, item->where, [this, identity, key = item->key, load = std::move(item->load)] {
        return Compute(identity, key, load());
      });
      // The journal omits bad items. If this item fails again, the journal's next item may still match.
      if (!resuming) continue;
      job.Wait();
      Flush();
    }
    job.Finish();
    Flush();
    if (journal_) {
      writer_.Expect(journal_->NumVectors());
      journal_->Replay([&](const Embedding& embedding) { writer_.Write(embedding); });
    }
    Origin origin = origin_.get();
    if (features_checked_) origin.extraction.erase("detect-speech");  // Stored features are embedded whole.
    writer_.Commit(origin);
    if (journal_) journal_->Remove();
  }

 private:
  OrderedPool::Delivery Compute(uint64_t identity, const std::string& key, Speech speech) {
    writer_.RequireSpeaker(key);
    const bool was_stored = std::holds_alternative<Matrix>(speech);
    PendingUtterance utterance(extractor_, options_.selection, key, std::move(speech), options_.utterances.channels);
    // The engine gains nothing from batches, so it runs here, on the item's own thread.
    if (extractor_.Engine() != nullptr) utterance.RunWaiting(extractor_);
    return [this, identity, was_stored, utterance = std::move(utterance)]() mutable {
      // Features made with other options spoil the whole job, not one item, so they are checked on delivery.
      if (was_stored && !std::exchange(features_checked_, true))
        CheckStoredFeatures(reader_.Specifier(), extractor_.Features());
      constexpr int64_t kMostWaitingFrames = 200'000;
      waiting_frames_ += utterance.WaitingFrames();
      waiting_.push_back(std::move(utterance));
      identities_.push_back(identity);
      if (waiting_frames_ == 0 || waiting_frames_ >= extractor_.FrameLimit(kMostWaitingFrames)) Flush();
    };
  }

  void Flush() {
    PendingUtterance::RunWaiting(extractor_, waiting_, options_.job.num_threads);
    for (size_t i = 0; i < waiting_.size(); ++i) {
      const std::vector<Embedding> embeddings = waiting_[i].Embeddings();
      if (journal_) {
        journal_->Append(identities_[i], embeddings);
      } else {
        for (const Embedding& embedding : embeddings) writer_.Write(embedding);
      }
    }
    waiting_.clear();
    identities_.clear();
    waiting_frames_ = 0;
  }

  const ExtractionJobOptions& options_;
  UtteranceReader<Speech> reader_;
  EmbeddingWriter writer_;
  std::future<Origin> origin_;  // Hashing the weights takes as long as embedding a short recording.
  Extractor extractor_;
  std::optional<Journal> journal_;
  WrittenKeys keys_;
  bool features_checked_ = false;
  // Utterances whose pieces LibTorch will sort into batches.
  std::vector<PendingUtterance> waiting_;
  std::vector<uint64_t> identities_;
  int64_t waiting_frames_ = 0;
};

}  // namespace

void ExtractionJobOptions::Register(Options& options) {
  extractor.Register(options);
  utterances.Register(options);
  selection.Register(options);
  output.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

void ExtractTable(const Model& model, ExtractionJobOptions options, const std::string& rspecifier,
                  const std::string& wspecifier) {
  if (options.selection.window_seconds > 0 && !options.output.utt2spk.empty())
    throw UsageError("--speaker-vectors takes whole utterances, not windows");
  SelectionOptions& selection = options.selection;
  // Segments and windows say where the speech is, and diarization needs an embedding for each.
  const bool takes_whole_items = selection.window_seconds == 0 && options.utterances.segments.empty();
  if (!selection.detect_speech && takes_whole_items && WasDeployedOnSpeech(model)) selection.detect_speech = true;
  KeepFreedMemory();
  Extraction(model, options, rspecifier, wspecifier).Run();
}

}  // namespace timbre
