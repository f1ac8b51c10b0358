#include "extract/frame_job.h"

#include "base/tool.h"
#include "convert/transforms/fold.h"
#include "extract/speech.h"

namespace timbre {

void FrameJobOptions::Register(Options& options) {
  network.RegisterNetwork(options);
  utterances.Register(options);
  AddThreadsOption(options, &job.num_threads);
  job.Register(options);
}

void ComputeOutputTable(const Model& model, FrameJobOptions options, const std::string& rspecifier,
                        const std::string& wspecifier) {
  Model folded = FoldForInference(model, options.network.position);
  const int64_t min_frames = folded.graph.MinFrames();
  const auto executor =
      NewExecutor(std::move(folded), options.network.compute, options.network.executor, options.job.num_threads);
  if (executor->OnGpu()) options.job.num_threads = 1;
  const FrontEnd front_end(model.front_end.features);
  UtteranceReader<Speech> reader(rspecifier, options.utterances.segments);
  TableWriter writer(wspecifier);
  const auto compute = [&](const std::string& key, Speech speech) {
    const auto* audio = std::get_if<AudioSource>(&speech);
    Matrix input = audio == nullptr
                       ? std::get<Matrix>(std::move(speech))
                       : front_end.Compute(Decoder(*audio, options.utterances.channels).ReadAll(), DitherSeed(key));
    CheckFeatureShape(input, model.front_end.features);
    RequireFrames(input.Rows(), min_frames);
    Normalize(input, model.front_end.normalization);
    Matrix output = executor->Run(std::array{&std::as_const(input)}, 1);
    if (!AllFinite<float>(output.Values())) throw Error("the network overflowed. Use --precision=fp32");
    return std::pair(std::move(output), audio == nullptr);
  };
  ForEachItem(reader, options.job, compute, [&, checked = false](const std::string& key, const auto& result) mutable {
    if (result.second && !std::exchange(checked, true))
      CheckStoredFeatures(reader.Specifier(), model.front_end.features);
    writer.Write(key, result.first);
  });
  writer.Commit();
}

}  // namespace timbre
