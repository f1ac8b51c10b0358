#include "extract/stream_job.h"

#include <cmath>
#include <csignal>
#include <mutex>
#include <thread>

#include "audio/raw_samples.h"
#include "audio/wave.h"
#include "base/log.h"
#include "extract/live_stream.h"
#include "extract/utterance.h"
#include "table/writer.h"

namespace timbre {

namespace {

// Live audio cannot be replayed, so an output file keeps the embeddings so far after an error or a signal to stop.
class LiveWriter {
 public:
  // Must be constructed after any input command has started, since the command would inherit the blocked signals.
  LiveWriter(const std::string& wspecifier, Origin origin) : writer_(wspecifier), origin_(std::move(origin)) {
    if (writer_.ArchiveFile().empty()) return;
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals_, signal);
    // Under nohup SIGHUP is ignored, and must stay ignored.
    if (struct sigaction hang_up{}; sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
      sigaddset(&signals_, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    watcher_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
  }
  ~LiveWriter() { CommitPartial(); }

  void Write(const std::string& key, const Vector& embedding) {
    const std::scoped_lock lock(mutex_);
    has_uncommitted_ = false;
    writer_.Write(key, embedding);
    writer_.Flush();
    has_uncommitted_ = !writer_.ArchiveFile().empty();
  }

  void Commit() {
    const std::scoped_lock lock(mutex_);
    has_uncommitted_ = false;
    writer_.Commit(origin_);
  }

 private:
  void CommitPartial() {
    const std::scoped_lock lock(mutex_);
    try {
      if (has_uncommitted_) Commit();
    } catch (const Error& error) {
      Warn("{}", error.what());
    }
  }

  void Watch(const std::stop_token& stop) {
    constexpr timespec kPause{.tv_nsec = 20'000'000};
    while (!stop.stop_requested()) {
      const int signal = sigtimedwait(&signals_, nullptr, &kPause);
      if (signal < 0) continue;
      const std::scoped_lock lock(mutex_);
      CommitPartial();
      std::_Exit(128 + signal);
    }
  }

  TableWriter writer_;
  Origin origin_;
  std::recursive_mutex mutex_;
  bool has_uncommitted_ = false;
  sigset_t signals_{};
  std::jthread watcher_;
};

}  // namespace

void StreamJobOptions::Register(Options& options) {
  extractor.RegisterNetwork(options);
  options.Add("sample-frequency", &rate, "Of the samples, in Hz; 0 for the model's", {0, 1e6});
  options.Add("every-seconds", &every_seconds, "Audio between two embeddings", {0.01, 3600});
}

void ExtractLive(const Model& model, const StreamJobOptions& options, const std::string& rxfilename,
                 const std::string& wspecifier) {
  const Extractor extractor(model, options.extractor);
  const double rate = options.rate > 0 ? options.rate : extractor.Features().sample_frequency;
  RequireUsableRate(rate);
  LiveStream stream(extractor, rate);
  RawSamples input(rxfilename);
  LiveWriter writer(wspecifier, OriginOf(model, options.extractor.position, {}));
  const int64_t interval = std::llround(options.every_seconds * rate);
  int64_t written = 0;
  for (bool last = false; !last;) {
    const Vector samples = input.Read(interval);
    stream.Accept(samples);
    last = std::ssize(samples) < interval;
    if (last) stream.Finish();
    if (stream.HasEmbedding() ? stream.NumFrames() == written : !last) continue;
    written = stream.NumFrames();
    writer.Write(Format("{:08}", written), WithContext(input.Name(), [&] { return stream.Embedding(); }));
  }
  writer.Commit();
}

}  // namespace timbre
