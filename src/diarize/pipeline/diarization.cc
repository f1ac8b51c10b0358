#include "diarize/pipeline/diarization.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/log.h"
#include "base/tool.h"
#include "convert/import/import.h"
#include "decide/gallery.h"
#include "diarize/clustering/assignment.h"
#include "diarize/pipeline/window_embedding.h"
#include "table/random_access_reader.h"

namespace timbre {

namespace {

// A vector that is read without the check for NaN, so that a bad embedding spoils only its own window.
struct UncheckedVector {
  Vector values;
};

}  // namespace

template <>
struct Codec<UncheckedVector> {
  static UncheckedVector Read(Input& input) { return {Codec<Vector>::Read(input)}; }
  static UncheckedVector Finish(UncheckedVector vector, std::string_view range) {
    return AllFinite<float>(vector.values) ? UncheckedVector{Codec<Vector>::Finish(std::move(vector.values), range)}
                                           : vector;
  }
};

namespace {

class TurnMaker {
 public:
  // `verifier` is needed only for a gallery.
  TurnMaker(const TurnOptions& options, const Verifier* verifier)
      : clusterer_(options.clustering, options.num_threads) {
    if (options.gallery.empty() && options.name_threshold) throw UsageError("--name-threshold needs --gallery");
    if (!options.gallery.empty())
      identifier_.emplace(*verifier, options.gallery, options.name_threshold, options.num_threads, true);
  }

  std::vector<Turn> Turns(const std::string& recording, const std::vector<TimeSpan>& speech,
                          const Windows& windows) const {
    const std::vector<int> labels = clusterer_.Cluster(recording, windows);
    std::vector<std::string> names(labels.empty() ? 1 : std::ranges::max(labels) + 1);
    if (identifier_ && !labels.empty()) NameEnrolled(recording, windows, labels, names);
    int number = 0;
    for (std::string& name : names) {
      while (name.empty()) {
        name = Format("speaker{}", ++number);
        if (identifier_ && std::ranges::count(identifier_->Speakers(), name) > 0) name.clear();
      }
    }
    if (speech.empty()) Warn("{} has no speech", Quote(recording));
    return MakeTurns(speech, windows.times, labels, names);
  }

 private:
  // Names clusters after enrolled speakers, by scoring each cluster's mean embedding. No name is given twice.
  void NameEnrolled(const std::string& recording, const Windows& windows, const std::vector<int>& labels,
                    std::vector<std::string>& names) const {
    Groups clusters;
    for (int64_t row = 0; row < std::ssize(labels); ++row) clusters.Add(std::to_string(labels[row]), row);
    const Matrix means = GroupMeans(windows.embeddings, clusters);
    constexpr double kFarBelowAnyScore = -1e6;
    const double threshold = std::max(identifier_->Threshold(), kFarBelowAnyScore);
    BasicMatrix<double> gains(clusters.Size(), std::ssize(identifier_->Speakers()));
    for (int64_t cluster = 0; cluster < clusters.Size(); ++cluster) {
      std::vector<TimeSpan> times;
      for (const int64_t row : clusters.members[cluster]) times.push_back(windows.times[row]);
      Voiceprint print{{means.Row(cluster).begin(), means.Row(cluster).end()}};
      for (const TimeSpan& time : MergeSpans(times)) print.seconds += time.Seconds();
      std::ranges::transform(
          identifier_->Matches(recording, print), gains.Row(cluster).begin(),
          [&](const SpeakerIdentifier::Match& match) { return match.is_accepted ? match.score - threshold : 0; });
    }
    const std::vector<int64_t> assignment = BestAssignment(gains);
    for (int64_t cluster = 0; cluster < clusters.Size(); ++cluster) {
      if (assignment[cluster] >= 0 && gains(cluster, assignment[cluster]) > 0)
        names[cluster] = identifier_->Speakers()[assignment[cluster]];
    }
  }

  Clusterer clusterer_;
  std::optional<SpeakerIdentifier> identifier_;
};

std::optional<ByRecording<TimeSpan>> ReadGivenSpeech(const DiarizationOptions& options) {
  if (!options.segments.empty() && !options.speech_rttm.empty())
    throw UsageError("give --segments or --speech-rttm, not both");
  if (options.segments.empty() && options.speech_rttm.empty()) return std::nullopt;
  ByRecording<TimeSpan> speech;
  if (options.segments.empty()) {
    for (const auto& [recording, turns] : ReadRttm(options.speech_rttm))
      speech[recording] = MergeSpans(TimesOf(turns), 0);
  } else {
    for (const auto& [recording, spans] : ReadSegments(options.segments, true))
      speech[RttmField(recording)] = TimesOf(spans);
  }
  return speech;
}

// Resolves open ends and small overruns to the end of the audio, and merges the spans that overlap.
std::vector<TimeSpan> ClipToAudio(std::vector<TimeSpan> speech, const Decoder& audio) {
  for (TimeSpan& span : speech) {
    const int64_t end = SampleRangeOf({span.start, span.end}, audio.NumSamples(), audio.Rate()).second;
    if (end == audio.NumSamples()) span.end = static_cast<double>(end) / audio.Rate();
  }
  return MergeSpans(std::move(speech));
}

void CheckRecordingNames(const ByRecording<TimeSpan>& speech, const std::set<std::string>& audio_names) {
  std::vector<std::string> absent;
  for (const auto& [recording, spans] : speech) {
    if (!audio_names.contains(recording)) absent.push_back(recording);
  }
  if (absent.empty()) return;
  const std::string what =
      Format("there is no audio for {}", CountAndFirst(absent, "the recordings whose speech is given"));
  // Given speech may cover more recordings than a job has, but a name that is unmatched on each side is a misspelling.
  const auto unmatched =
      std::ranges::find_if(audio_names, [&](const std::string& recording) { return !speech.contains(recording); });
  if (unmatched != audio_names.end()) throw Error("{}. Use the audio's names, such as {}", what, Quote(*unmatched));
  Warn("{}", what);
}

}  // namespace

void TurnOptions::Register(Options& options) {
  clustering.Register(options);
  options.Add("gallery", &gallery, "Enrolled speakers, who then get their names");
  options.Add("name-threshold", &name_threshold, "Lowest score for a name; by default as in identify-speaker");
  AddThreadsOption(options, &num_threads);
}

void DiarizationOptions::Register(Options& options) {
  options.Add("segments", &segments, "The speech, as \"key recording start end\" lines; by default it is detected");
  options.Add("speech-rttm", &speech_rttm, "The speech as an RTTM file, whose speakers and their changes are not used");
  speech.Register(options);
  windows.Register(options);
  turns.Register(options);
  verifier.extractor.RegisterNetwork(options);
  verifier.channels.Register(options);
  job.Register(options);
}

void Diarize(const Model& model, const DiarizationOptions& options, const std::string& audio,
             const std::string& wxfilename) {
  options.windows.Validate();
  const auto given = ReadGivenSpeech(options);
  const Verifier verifier(model, options.verifier, options.turns.num_threads);
  const Extractor& extractor = verifier.Network();
  if (options.windows.seconds * 1000 < (extractor.MinFrames() + 2) * extractor.Features().FrameShiftMs())
    throw UsageError("the network needs {} frames. Raise --window-seconds", extractor.MinFrames());
  const TurnMaker maker(options.turns, &verifier);
  const auto diarize = [&](const std::string& recording, const AudioSource& source) {
    ChannelOptions channels = options.verifier.channels;
    channels.several_speakers = ChannelPolicy::kMix;
    Decoder decoder(source, channels);
    const std::string name = RttmField(recording);
    const std::vector<TimeSpan> speech = !given                  ? DetectSpeech(decoder.View(), options.speech)
                                         : given->contains(name) ? ClipToAudio(given->at(name), decoder)
                                                                 : std::vector<TimeSpan>();
    const std::vector<TimeSpan> times = MakeWindows(speech, options.windows);
    return maker.Turns(recording, speech,
                       EmbedWindows(extractor, recording, decoder, times, options.turns.num_threads));
  };
  Output output(wxfilename, RttmFile(!options.turns.gallery.empty()));
  std::set<std::string> audio_names;
  const auto write = [&](const std::string& recording, const std::vector<Turn>& turns) {
    if (!audio_names.insert(RttmField(recording)).second)
      throw Error("{}: the key {} stands twice. Remove one of them", audio, Quote(recording));
    WriteRttm(output, recording, turns);
  };
  if (IsSpecifier(audio)) {
    TableReader<AudioSource> reader(audio);
    ForEachItem(reader, options.job, diarize, write);
  } else {
    const std::string recording = RttmField(std::filesystem::path(audio).stem().string());
    write(recording, WithContext(audio, [&] { return diarize(recording, ReadObject<AudioSource>(audio)); }));
  }
  if (given) CheckRecordingNames(*given, audio_names);
  output.Commit();
}

void WindowClusteringOptions::Register(Options& options) {
  turns.Register(options);
  options.Add("speech", &speech, "Segments file of all the speech, also that too short for a window");
  options.Add("model", &model, "The one that made the embeddings, for --gallery");
  options.Add("position", &position, "Where it made them, if not at its default");
}

void ClusterWindows(const WindowClusteringOptions& options, const std::string& windows_rxfilename,
                    const std::string& rspecifier, const std::string& wxfilename) {
  if (options.model.empty() != options.turns.gallery.empty()) throw UsageError("--gallery and --model need each other");
  const std::optional<Model> model = options.model.empty() ? std::nullopt : std::optional(LoadNetwork(options.model));
  std::optional<Verifier> verifier;
  if (model) verifier.emplace(*model, VerifierOptions{{.position = options.position}});
  const TurnMaker maker(options.turns, verifier ? &*verifier : nullptr);
  ByRecording<KeyedSpan> windows = ReadSegments(windows_rxfilename);
  ByRecording<KeyedSpan> speech = options.speech.empty() ? windows : ReadSegments(options.speech);
  for (const auto& [recording, spans] : windows) {
    if (!speech.contains(recording))
      throw Error("--speech lacks the recording {}, which has windows", Quote(recording));
  }
  if (speech.empty()) Warn("{} is empty: there is no speech", Quote(windows_rxfilename));

  RandomAccessReader<UncheckedVector> vectors(rspecifier);
  TableOrigin origin;
  SameDimension dimension;
  if (verifier) dimension.Check("the model", verifier->Network().Dim());
  Output output(wxfilename, RttmFile(!options.turns.gallery.empty()));
  for (const auto& [recording, regions] : speech) {
    WindowCollector collector;
    for (const auto& [key, time] : windows[recording]) {
      origin.Add(vectors.SourceOf(key));
      try {
        const Vector embedding = vectors.Loader(key)().values;
        dimension.Check(Quote(key), std::ssize(embedding));
        collector.Add(time, embedding);
      } catch (const Error& error) {
        if (!vectors.Permissive()) throw Error("{} (a p in the rspecifier goes on without such windows)", error.what());
        collector.LeaveOut(error.what());
      }
    }
    if (verifier && origin.Get())
      verifier->EmbeddingOrigin().RequireSameNetwork("the model", *origin.Get(), rspecifier);
    const Windows kept = collector.Finish(recording);
    WriteRttm(output, recording,
              WithContext(Quote(recording), [&] { return maker.Turns(recording, TimesOf(regions), kept); }));
  }
  vectors.Close();
  output.Commit();
}

}  // namespace timbre
