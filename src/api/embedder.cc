#include "timbre/embedder.h"

#include "backend/vectors/cosine.h"
#include "base/log.h"
#include "convert/import/import.h"
#include "decide/verifier.h"
#include "extract/live_stream.h"

namespace timbre {

struct EmbedderOptions {
  VerifierOptions verifier;
  bool normalize_length = false;

  explicit EmbedderOptions(const std::vector<std::string>& flags) {
    Options options;
    verifier.Register(options);
    options.Add("normalize-length", &normalize_length, {});
    int verbose = Verbosity();
    options.Add("verbose", &verbose, {});
    for (const std::string& flag : flags) options.Set(ParseAssignment(flag));
    if (verbose != Verbosity()) SetVerbosity(verbose);
  }

  Vector MaybeNormalize(const Vector& embedding) const { return normalize_length ? UnitLength(embedding) : embedding; }
};

namespace {

Verdict Decide(const Verifier& verifier, const Voiceprint& a, const Voiceprint& b) {
  const Decision decision = verifier.Decide(a, b);
  return {decision.score, decision.Accepted()};
}

Vector ToInt16Scale(std::span<const float> samples) {
  Vector scaled(samples.size());
  std::ranges::transform(samples, scaled.begin(), [](float sample) { return sample * kFullScale; });
  RequireSaneSamples(scaled);
  return scaled;
}

Wave WaveOf(std::span<const float> samples, double rate) {
  RequireUsableRate(rate);
  return {ToInt16Scale(samples), rate};
}

}  // namespace

struct Embedder::State {
  EmbedderOptions options;
  Verifier verifier;
  SelectionOptions selection;  // For Embed and EmbedFile, which match nnet-extract-xvector.

  State(const Model& model, EmbedderOptions given)
      : options(std::move(given)), verifier(model, options.verifier), selection(verifier.EffectiveOptions().selection) {
    selection.detect_speech = options.verifier.selection.detect_speech.value_or(WasDeployedOnSpeech(model));
    selection.min_speech_seconds = 0;
  }
};

Embedder::Embedder(const std::string& model, const std::vector<std::string>& options) {
  EmbedderOptions parsed(options);
  state_ = std::make_shared<const State>(LoadNetwork(model), std::move(parsed));
}

int Embedder::Dim() const { return static_cast<int>(state_->verifier.Network().Dim()); }
double Embedder::SampleRate() const { return state_->verifier.Network().Features().sample_frequency; }

std::vector<float> Embedder::Embed(std::span<const float> samples, double rate) const {
  const Extractor& network = state_->verifier.Network();
  return state_->options.MaybeNormalize(
      PendingUtterance(network, state_->selection, WaveOf(samples, rate)).Finish(network));
}

std::vector<float> Embedder::EmbedFile(const std::string& path) const {
  Input input = Input::OpenFile(path);
  const AudioSource source = Codec<AudioSource>::Read(input);
  const Extractor& network = state_->verifier.Network();
  return state_->options.MaybeNormalize(WithContext(input.Name(), [&] {
    return PendingUtterance(network, state_->selection, {}, source, state_->options.verifier.channels).Finish(network);
  }));
}

std::optional<double> Embedder::Threshold() const { return state_->verifier.Chain().threshold; }

Verdict Embedder::Verify(std::span<const float> a, std::span<const float> b, double rate) const {
  return Decide(state_->verifier, state_->verifier.Embed(WaveOf(a, rate)), state_->verifier.Embed(WaveOf(b, rate)));
}

Verdict Embedder::VerifyFiles(const std::string& a, const std::string& b) const {
  return Decide(state_->verifier, state_->verifier.Embed(Input::OpenFile(a)),
                state_->verifier.Embed(Input::OpenFile(b)));
}

Verdict Embedder::Compare(std::span<const float> a, double a_seconds, std::span<const float> b,
                          double b_seconds) const {
  for (const std::span<const float> embedding : {a, b}) state_->verifier.CheckStored(embedding);
  for (const double seconds : {a_seconds, b_seconds}) {
    if (!(seconds > 0)) throw Error("a duration must be above 0 seconds, not {}", seconds);
    if (state_->verifier.HasChain() && seconds < kMinSpeechSeconds) throw TooLittleSpeech(seconds, kMinSpeechSeconds);
  }
  return Decide(state_->verifier, {{a.begin(), a.end()}, a_seconds}, {{b.begin(), b.end()}, b_seconds});
}

struct EmbeddingStream::State {
  Embedder embedder;
  LiveStream stream;

  State(const Embedder& owner, double rate) : embedder(owner), stream(owner.state_->verifier.Network(), rate) {}
};

EmbeddingStream::EmbeddingStream(const Embedder& embedder, double rate) {
  RequireUsableRate(rate);
  if (embedder.state_->verifier.EffectiveOptions().selection.vad)
    throw Error("--vad needs a whole utterance, so it cannot stream");
  state_ = std::make_unique<State>(embedder, rate);
}

EmbeddingStream::EmbeddingStream(EmbeddingStream&&) noexcept = default;
EmbeddingStream& EmbeddingStream::operator=(EmbeddingStream&&) noexcept = default;
EmbeddingStream::~EmbeddingStream() = default;

void EmbeddingStream::Accept(std::span<const float> samples) { state_->stream.Accept(ToInt16Scale(samples)); }
void EmbeddingStream::Finish() { state_->stream.Finish(); }
bool EmbeddingStream::Ready() const { return state_->stream.HasEmbedding(); }

std::vector<float> EmbeddingStream::Embedding() {
  return state_->embedder.state_->options.MaybeNormalize(state_->stream.Embedding());
}

const char* Version() { return TIMBRE_VERSION; }

void SetLogCallback(const LogCallback& callback) {
  if (!callback) return SetLogSink({});
  SetLogSink(
      [callback](std::string_view level, std::string_view message) { callback(level != "LOG", std::string(message)); });
}

double Score(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size())
    throw Error("the embeddings have {} and {} numbers. Use one model for both", a.size(), b.size());
  if (!AllFinite(a) || !AllFinite(b)) throw Error("an embedding holds NaN or infinity");
  return Dot(UnitLength({a.begin(), a.end()}), UnitLength({b.begin(), b.end()}));
}

}  // namespace timbre
