#include "decide/voiceprint_reader.h"

#include <filesystem>

#include "base/tool.h"
#include "corpus/names.h"
#include "corpus/utterance_reader.h"

namespace timbre {

using SpeechOrEmbedding = std::variant<AudioSource, Matrix, Vector>;

template <>
struct Codec<SpeechOrEmbedding> {
  static SpeechOrEmbedding Read(Input& input) {
    if (!AtMatrixOrVector(input)) return Codec<AudioSource>::Read(input);
    // In binary, the type follows a mark of two bytes: FV or DV for a vector. In text, a vector is a matrix of one row.
    if (const std::string_view start = input.Peek(4); start[0] == 0 && start.ends_with('V'))
      return Codec<Vector>::Read(input);
    Matrix matrix = Codec<Matrix>::Read(input);
    if (matrix.Rows() == 1) return Vector(matrix.Values().begin(), matrix.Values().end());
    return matrix;
  }

  static SpeechOrEmbedding Finish(SpeechOrEmbedding item, std::string_view range) {
    return std::visit([&]<class T>(T& own) -> SpeechOrEmbedding { return Codec<T>::Finish(std::move(own), range); },
                      item);
  }
};

void VoiceprintOptions::Register(Options& options) {
  options.Add("segments", &segments,
              "File of \"utterance recording start end [channel]\" lines that cut the recordings");
  options.Add("allow-whole-audio", &allow_whole_audio, "Take embeddings that are not known to be of detected speech");
  verifier.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

bool IsDirectory(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::is_directory(name, ignored);
}

void ForEachVoiceprint(const Verifier& verifier, const VoiceprintOptions& options, std::string speech,
                       const std::function<void(const std::string&, const Voiceprint&)>& use,
                       const std::function<void(const std::string&, const std::string&)>& skip) {
  std::string segments = options.segments;
  if (IsDirectory(speech)) {
    if (!std::filesystem::exists(speech + "/wav.scp"))
      throw Error("{} has no wav.scp. make-data-dir makes one from folders of audio", Quote(speech));
    if (segments.empty() && std::filesystem::exists(speech + "/segments")) segments = speech + "/segments";
    speech = Format("scp:{}/wav.scp", speech);
  }
  if (!IsSpecifier(speech)) {
    if (!segments.empty()) throw UsageError("--segments needs a table of recordings, such as scp:wav.scp");
    return use(WithoutSpaces(speech), verifier.Embed(Input(speech)));
  }

  UtteranceReader<SpeechOrEmbedding> reader(speech, segments);
  const Rspecifier& table = reader.Specifier();
  bool features_checked = false;
  TableOrigin origin;
  const auto embed = [&](const Item<SpeechOrEmbedding>& item) -> OrderedPool::Delivery {
    SpeechOrEmbedding object = item.load();
    if (auto* embedding = std::get_if<Vector>(&object)) {
      verifier.CheckStored(*embedding);
      return [&, key = item.key, source = item.source, print = Voiceprint{std::move(*embedding)}] {
        origin.Add(source);
        if (origin.Get()) verifier.EmbeddingOrigin().RequireSameNetwork("the model", *origin.Get(), speech);
        RequireSameFrames(verifier.EmbeddingOrigin(), origin.Get(), speech,
                          options.allow_whole_audio || !verifier.HasChain());
        use(key, print);
      };
    }
    if (auto* features = std::get_if<Matrix>(&object)) {
      return [&, key = item.key, print = verifier.Embed(item.key, std::move(*features))] {
        if (!std::exchange(features_checked, true)) CheckStoredFeatures(table, verifier.Network().Features());
        use(key, print);
      };
    }
    try {
      return [&, key = item.key, print = verifier.Embed(item.key, std::get<AudioSource>(object))] { use(key, print); };
    } catch (const TooLittleSpeech& error) {
      if (!skip) throw;
      return [&, key = item.key, reason = std::string(error.what())] { skip(key, reason); };
    }
  };
  TableJob job(options.job, table, CountItems(table));
  while (auto item = reader.Next()) job.Add(item->key, item->where, [&embed, own = *item] { return embed(own); });
  job.Finish();
}

}  // namespace timbre
