#include "extract/utterance.h"

#include <cmath>

#include "audio/spectrum.h"
#include "audio/speech_detection.h"
#include "base/json.h"
#include "base/log.h"

namespace timbre {

namespace {

// Utterances of usual length may wait for a batch. A long recording goes through the network as it is decoded: with
// the engine, which gains nothing from batches, in parts that are small enough to keep all threads busy.
int64_t MostWaitingFrames(const Extractor& extractor) {
  return extractor.FrameLimit(extractor.Engine() != nullptr ? 2000 : 20'000);
}

int64_t FramesIn(double seconds, const Extractor& extractor) {
  return std::llround(seconds * 1000 / extractor.Features().FrameShiftMs());
}

int64_t ShiftFrames(const SelectionOptions& options, const Extractor& extractor) {
  return FramesIn(options.window_shift_seconds > 0 ? options.window_shift_seconds : options.window_seconds / 2,
                  extractor);
}

// The last window ends with the utterance, so that all windows have the same length.
std::vector<FrameSpan> Windows(int64_t frames, int64_t length, int64_t shift) {
  std::vector<FrameSpan> windows;
  for (int64_t first = 0; first + length < frames; first += shift) windows.push_back({first, length});
  windows.push_back({std::max<int64_t>(frames - length, 0), std::min(length, frames)});
  return windows;
}

// The log energy of 16-bit audio averages well above 4, unless digital silence pulls it down. Less its mean, it does
// not.
void RequireRawEnergy(const Matrix& features) {
  double sum = 0;
  for (int64_t row = 0; row < features.Rows(); ++row) {
    if (features(row, 0) < -15) return;
    sum += features(row, 0);
  }
  if (sum < 4.0 * features.Rows())
    throw Error(
        "the features seem to be normalised, and the model does that itself. Give them without apply-cmvn-sliding and "
        "select-voiced-frames");
}

}  // namespace

void SelectionOptions::RegisterVad(Options& options) {
  options.Add("vad", &vad, "Embed only the frames of audio that compute-vad would call voiced");
  vad_options.Register(options);
}

void SelectionOptions::Register(Options& options) {
  constexpr double kLongest = 1e6;
  options.Add("detect-speech", &detect_speech,
              "Embed only the speech that detect-speech finds in audio; auto does so for a model from nnet-deploy");
  RegisterVad(options);
  options.Add("window-seconds", &window_seconds,
              "If not 0, an embedding for each window of this length, as KEY-FIRST-END in frames", {0, kLongest});
  options.Add("window-shift-seconds", &window_shift_seconds, "From one window to the next; 0 for half a window",
              {0, kLongest});
}

Origin OriginOf(const Model& model, const std::string& position, SelectionOptions selection) {
  Options vad_options;
  selection.RegisterVad(vad_options);
  Settings extraction = selection.vad ? vad_options.Values() : Settings{{"vad", "false"}};
  extraction["position"] = position.empty() ? model.graph.DefaultPosition() : position;
  if (selection.detect_speech == true) extraction["detect-speech"] = "true";
  return {IdentityOf(model), IdentityOf(model.graph, extraction["position"]), model.teacher, extraction};
}

bool WasDeployedOnSpeech(const Model& model) {
  boost::system::error_code absent;
  return !model.chain.empty() && ParseJson(model.chain).find_pointer("/extraction/detect-speech", absent) != nullptr;
}

void SelectionOptions::Validate(const Extractor& extractor) const {
  if (!vad && SettingsOf(vad_options) != SettingsOf(VadOptions()))
    Warn("the --vad- options do nothing without --vad=true");
  if (vad && extractor.FrontEndSettings().vad)
    throw UsageError("the model selects voiced frames itself, with its own settings. Remove --vad");
  if (window_seconds == 0 && window_shift_seconds > 0)
    throw UsageError("--window-shift-seconds needs --window-seconds");
  if (window_seconds == 0) return;
  if (vad || detect_speech == true) {
    throw UsageError("with --{}, windows would have no place in time. Give the speech as --segments",
                     vad ? "vad" : "detect-speech");
  }
  if (FramesIn(window_seconds, extractor) < extractor.MinFrames() || ShiftFrames(*this, extractor) < 1)
    throw UsageError("a window needs at least {} frames, and a shift of at least one", extractor.MinFrames());
  if (window_seconds > extractor.Settings().max_seconds) throw UsageError("--window-seconds is above --max-seconds");
}

PendingUtterance::PendingUtterance(const Extractor& extractor, const SelectionOptions& options, const std::string& key,
                                   Speech speech, const ChannelOptions& channels) {
  SharedThreads::Share threads(extractor.Threads());
  if (auto* features = std::get_if<Matrix>(&speech)) {
    if (options.vad) throw Error("--vad needs audio. For features, use select-voiced-frames");
    CheckFeatureShape(*features, extractor.Features());
    if (extractor.FrontEndSettings().vad) RequireRawEnergy(*features);
    seconds_ = features->Rows() * extractor.Features().FrameShiftMs() / 1000.0;
    Cut(extractor, options, key, FrameReader(std::move(*features)), threads);
    return;
  }
  Decoder decoder(std::get<AudioSource>(speech), channels);
  // Detection reads the audio three times, so audio of usual length is decoded once and held.
  if (options.detect_speech == true && decoder.NumSamples() <= extractor.Settings().max_seconds * decoder.Rate()) {
    const Wave wave = decoder.ReadAll();
    ReadAudio(extractor, options, key, AudioView::Of(wave), threads);
  } else {
    ReadAudio(extractor, options, key, decoder.View(), threads);
  }
}

PendingUtterance::PendingUtterance(const Extractor& extractor, const SelectionOptions& options, const Wave& wave,
                                   const std::string& key) {
  SharedThreads::Share threads(extractor.Threads());
  ReadAudio(extractor, options, key, AudioView::Of(wave), threads);
}

void PendingUtterance::ReadAudio(const Extractor& extractor, const SelectionOptions& options, const std::string& key,
                                 AudioView audio, SharedThreads::Share& threads) {
  if (options.detect_speech == true) {
    audio = ConcatenateSpeech(audio, extractor.FindSpeech(audio, threads.Size()));
    const FeatureOptions& features = extractor.Features();
    const double shortest = (features.FrameLengthMs() + extractor.MinFrames() * features.FrameShiftMs()) / 1000.0;
    const double needed = std::max(shortest, options.min_speech_seconds);
    if (audio.Seconds() < needed) throw TooLittleSpeech(audio.Seconds(), needed);
    const SpeechSpectrum spectrum = SpeechSpectrum::Of(audio);
    if (!spectrum.is_voice) throw TooLittleSpeech(0, needed);
    if (spectrum.has_spurious_high_band) audio = audio.Below(spectrum.bandwidth_hz);
    bandwidth_hz_ = std::min<double>(spectrum.bandwidth_hz, features.sample_frequency / 2);
  }
  seconds_ = audio.Seconds();
  // Audio that may become a single piece is read as one block, since some features depend on their whole block.
  const ExtractorOptions& settings = extractor.Settings();
  const double block_seconds = seconds_ <= settings.max_seconds + 1 ? INFINITY : settings.piece_seconds;
  Cut(extractor, options, key,
      FrameReader(extractor.FeatureFrontEnd(), audio, DitherSeed(key), block_seconds,
                  options.vad && !extractor.FrontEndSettings().vad ? std::optional(options.vad_options) : std::nullopt),
      threads);
}

void PendingUtterance::Cut(const Extractor& extractor, const SelectionOptions& options, const std::string& key,
                           FrameReader frames, SharedThreads::Share& threads) {
  const bool windowed = options.window_seconds > 0;
  const FrontEndOptions& front_end = extractor.FrontEndSettings();
  const bool is_normalized = !windowed && front_end.PrecedesPieces();
  if (is_normalized) frames = FrameReader(front_end.NormalizeAndSelect(frames.Read(0, frames.NumFrames())));
  RequireFrames(frames.NumFrames(), extractor.MinFrames());
  const std::vector<FrameSpan> spans =
      windowed
          ? Windows(frames.NumFrames(), FramesIn(options.window_seconds, extractor), ShiftFrames(options, extractor))
          : extractor.PiecesOf(frames.NumFrames());
  for (const auto& [first, count] : spans) {
    Matrix features = frames.Read(first, count);
    if (EveryFrameIsTheSame(features) || frames.IsOnlyDither(first, count)) continue;
    if (!is_normalized) Normalize(features, front_end.normalization);
    if (waiting_frames_ > MostWaitingFrames(extractor)) {
      waiting_frames_ = 0;
      threads.Submit([this, &extractor, end = pieces_.size(), batch = std::exchange(waiting_, {})] {
        return [this, end, embeddings = extractor.Embed(batch, 1)] {
          for (size_t i = end - embeddings.size(); const Vector& embedding : embeddings)
            pieces_[i++].values = embedding;
        };
      });
    }
    pieces_.push_back({windowed ? Format("{}-{:08}-{:08}", key, first, first + count) : key, count});
    waiting_.push_back(std::move(features));
    waiting_frames_ += count;
  }
  threads.DeliverAll();
  if (pieces_.empty()) throw Error("no speech: every frame is the same");
  if (pieces_.size() < spans.size()) {
    Warn("{}: {} of its {} {} are digital silence, and are left out", Quote(key), spans.size() - pieces_.size(),
         spans.size(), windowed ? "windows" : "pieces");
  }
}

void PendingUtterance::RunWaiting(const Extractor& extractor, std::span<PendingUtterance> utterances, int num_threads) {
  std::vector<Matrix> features;
  std::vector<Piece*> pieces;
  for (PendingUtterance& utterance : utterances) {
    for (Piece& piece : std::span(utterance.pieces_).last(utterance.waiting_.size())) pieces.push_back(&piece);
    std::ranges::move(std::exchange(utterance.waiting_, {}), std::back_inserter(features));
    utterance.waiting_frames_ = 0;
  }
  if (features.empty()) return;
  std::vector<Vector> embeddings = extractor.Embed(features, num_threads);
  for (size_t i = 0; i < pieces.size(); ++i) pieces[i]->values = std::move(embeddings[i]);
}

std::vector<Embedding> PendingUtterance::Embeddings() const {
  std::map<std::string_view, int64_t> frames;
  for (const Piece& piece : pieces_) frames[piece.key] += piece.frames;
  std::vector<Embedding> embeddings;
  for (const Piece& piece : pieces_) {
    if (!AllFinite<float>(piece.values))
      throw Error("{}: the network overflowed. Check the scale of its input, or use --precision=fp32",
                  Quote(piece.key));
    if (embeddings.empty() || embeddings.back().key != piece.key)
      embeddings.push_back({piece.key, Vector(piece.values.size())});
    const float share = static_cast<float>(piece.frames) / frames[piece.key];
    for (size_t i = 0; i < piece.values.size(); ++i) embeddings.back().values[i] += share * piece.values[i];
  }
  return embeddings;
}

void PendingUtterance::RunWaiting(const Extractor& extractor) {
  const SharedThreads::Share threads(extractor.Threads());
  RunWaiting(extractor, {this, 1}, threads.Size());
}

Vector PendingUtterance::Finish(const Extractor& extractor) {
  RunWaiting(extractor);
  return Embeddings()[0].values;
}

}  // namespace timbre
