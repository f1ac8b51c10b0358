#include "timbre/embedder.h"

#include "backend/cosine.h"
#include "base/log.h"
#include "convert/import.h"
#include "decide/judge.h"
#include "extract/live_stream.h"

namespace timbre {

namespace {

struct EmbedderOptions {
  JudgeOptions judge;
  bool normalize_length = false;

  explicit EmbedderOptions(const std::vector<std::string>& flags) {
    Options options;
    judge.Register(options);
    options.Add("normalize-length", &normalize_length, {});
    int verbose = Verbosity();
    options.Add("verbose", &verbose, {});
    for (const std::string& flag : flags) options.Set(ParseAssignment(flag));
    if (verbose != Verbosity()) SetVerbosity(verbose);
  }

  Vector Finished(const Vector& embedding) const { return normalize_length ? UnitLength(embedding) : embedding; }
};

Verdict Decide(const Judge& judge, const Voiceprint& a, const Voiceprint& b) {
  const double score = judge.Compare(a, b);
  return {score, judge.HasChain() ? std::optional(score >= *judge.Chain().threshold) : std::nullopt};
}

Vector OnOurScale(std::span<const float> samples) {
  Vector scaled(samples.size());
  std::ranges::transform(samples, scaled.begin(), [](float sample) { return sample * kInt16FullScale; });
  RequireSaneSamples(scaled);
  return scaled;
}

Voiceprint Hear(const Judge& judge, std::span<const float> samples, double rate) {
  RequireUsableRate(rate);
  return judge.Hear(Wave{OnOurScale(samples), rate});
}

}  // namespace

struct Embedder::State {
  EmbedderOptions options;
  Judge judge;

  State(const std::string& model, const std::vector<std::string>& flags)
      : options(flags), judge(LoadNetwork(model), options.judge) {}
};

Embedder::Embedder(const std::string& model, const std::vector<std::string>& options)
    : state_(std::make_shared<const State>(model, options)) {}

int Embedder::Dim() const { return static_cast<int>(state_->judge.Network().Dim()); }
double Embedder::SampleRate() const { return state_->judge.Network().Features().sample_frequency; }

std::vector<float> Embedder::Embed(std::span<const float> samples, double rate) const {
  return state_->options.Finished(Hear(state_->judge, samples, rate).embedding);
}

std::vector<float> Embedder::EmbedFile(const std::string& path) const {
  return state_->options.Finished(state_->judge.Hear(Input::OpenFile(path)).embedding);
}

std::optional<double> Embedder::Threshold() const { return state_->judge.Chain().threshold; }

Verdict Embedder::Verify(std::span<const float> a, std::span<const float> b, double rate) const {
  return Decide(state_->judge, Hear(state_->judge, a, rate), Hear(state_->judge, b, rate));
}

Verdict Embedder::VerifyFiles(const std::string& a, const std::string& b) const {
  return Decide(state_->judge, state_->judge.Hear(Input::OpenFile(a)), state_->judge.Hear(Input::OpenFile(b)));
}

Verdict Embedder::Compare(std::span<const float> a, double a_seconds, std::span<const float> b,
                          double b_seconds) const {
  for (const std::span<const float> embedding : {a, b})
    state_->judge.Chain().RequireUsualLength(std::sqrt(Dot(embedding, embedding)));
  return Decide(state_->judge, {{a.begin(), a.end()}, a_seconds}, {{b.begin(), b.end()}, b_seconds});
}

struct EmbeddingStream::State {
  Embedder embedder;
  LiveStream stream;

  State(const Embedder& owner, double rate) : embedder(owner), stream(owner.state_->judge.Network(), rate) {}
};

EmbeddingStream::EmbeddingStream(const Embedder& embedder, double rate) {
  RequireUsableRate(rate);
  if (embedder.state_->judge.Choices().selection.vad) throw Error("--vad needs a whole utterance, so it cannot stream");
  state_ = std::make_unique<State>(embedder, rate);
}

EmbeddingStream::EmbeddingStream(EmbeddingStream&&) noexcept = default;
EmbeddingStream& EmbeddingStream::operator=(EmbeddingStream&&) noexcept = default;
EmbeddingStream::~EmbeddingStream() = default;

void EmbeddingStream::Accept(std::span<const float> samples) { state_->stream.Accept(OnOurScale(samples)); }
void EmbeddingStream::Finish() { state_->stream.Finish(); }
bool EmbeddingStream::Ready() const { return state_->stream.HasEmbedding(); }

std::vector<float> EmbeddingStream::Embedding() {
  return state_->embedder.state_->options.Finished(state_->stream.Embedding());
}

double Score(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size())
    throw Error("the embeddings have {} and {} numbers. Use one model for both", a.size(), b.size());
  if (!AllFinite(a) || !AllFinite(b)) throw Error("an embedding holds NaN or infinity");
  return Dot(UnitLength({a.begin(), a.end()}), UnitLength({b.begin(), b.end()}));
}

}  // namespace timbre
