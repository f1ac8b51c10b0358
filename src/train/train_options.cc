#include "train/train_options.h"

#include <set>

#include "base/tool.h"

namespace timbre {

void OptimizerOptions::Register(Options& options) {
  options.AddChoice("optimizer", &type, {"adamw", "sgd"}, "Optimiser");
  options.Add("weight-decay", &weight_decay, "Weight decay; the default for sgd is 0.0001", {0});
  options.Add("momentum", &momentum, "sgd: momentum", {0, 1});
  options.Add("nesterov", &nesterov, "sgd: use Nesterov's momentum");
  options.Add("beta1", &beta1, "adamw: decay of the mean gradient", {0, 0.999999});
  options.Add("beta2", &beta2, "adamw: decay of the mean squared gradient", {0, 0.999999});
}

void ScheduleOptions::Register(Options& options) {
  options.Add("learning-rate", &learning_rate, "Rate at the start of the decay; the default for sgd is 0.1", {1e-12});
  options.Add("final-learning-rate", &final_learning_rate, "Rate at the end of the decay", {0});
  options.AddChoice("decay", &decay, {"cosine", "exponential", "constant"}, "How the rate falls over the run");
  options.Add("warmup-fraction", &warmup_fraction, "Share of the run over which the rate is scaled up from 0", {0, 1});
  options.Add("margin", &margin, "aam: margin in radians at the end of its ramp", {0, 1.5});
  options.Add("margin-start-fraction", &margin_start_fraction,
              "Share of the run at which the margin starts to rise from 0", {0, 1});
  options.Add("margin-end-fraction", &margin_end_fraction, "Share of the run at which it is reached", {0, 1});
}

void ChunkOptions::Register(Options& options) {
  options.Add("batch-size", &batch_size, "Chunks in one optimiser step", {2, 1'000'000});
  options.Add("chunk-frames", &chunk_frames, "Frames in a chunk; a shorter utterance is repeated", {2, 1'000'000});
  options.Add("chunks-per-utterance", &chunks_per_utterance, "Chunks that an epoch draws from each utterance",
              {1, 10000});
  options.Add("speed-factors", &speed_factors,
              "Speeds, each making new speakers; by default 0.9,1,1.1 for audio. 1 turns this off", {0.5, 2});
  channels.Register(options);
  options.Add("seed", &seed, "Seed of every random draw");
}

void RunSettings::Register(Options& options) {
  chunks.Register(options);
  loss.Register(options);
  optimizer.Register(options);
  schedule.Register(options);
}

void TrainOptions::Register(Options& options) {
  options.Add("num-epochs", &num_epochs, "Epochs in the whole run; raise it to go on with a finished one",
              {1, 1'000'000});
  run.Register(options);
  options.AddChoice("input", &input, {"auto", "audio", "features"},
                    "What to read; auto takes wav.scp if there is one, else feats.scp");
  options.Add("valid-data", &valid_data, "Data directory to validate on after each epoch");
  compute.Register(options);
  AddThreadsOption(options, &num_threads);
  options.Add("num-loader-threads", &num_loader_threads, "Threads that make chunks; 0 for half of --num-threads",
              {0, 1024});
  options.Add("checkpoint-seconds", &checkpoint_seconds,
              "Most time between checkpoints; there is also one after each epoch", {0});
  options.Add("keep-epochs", &keep_epochs, "How many of the last epochs' models to keep", {0});
  options.Add("log-steps", &log_steps, "Steps for each row of log/train.csv", {1});
}

void TrainOptions::Resolve(const Options& given) {
  if (run.optimizer.type == OptimizerType::kSgd) {
    if (!given.WasSet("learning-rate")) run.schedule.learning_rate = 0.1;
    if (!given.WasSet("weight-decay")) run.optimizer.weight_decay = 1e-4;
  }
  if (!given.WasSet("final-learning-rate"))
    run.schedule.final_learning_rate = std::min(run.schedule.final_learning_rate, run.schedule.learning_rate);
  if (run.loss.type == LossType::kSoftmax) run.schedule.margin = 0;
  if (num_loader_threads == 0) num_loader_threads = std::max(1, num_threads / 2);

  const std::vector<double>& speeds = run.chunks.speed_factors;
  if (std::set(speeds.begin(), speeds.end()).size() != speeds.size())
    throw UsageError("--speed-factors names a speed twice");
  if (run.schedule.margin_end_fraction < run.schedule.margin_start_fraction)
    throw UsageError("--margin-end-fraction is before --margin-start-fraction");
  if (run.schedule.decay == Decay::kExponential && run.schedule.final_learning_rate == 0)
    throw UsageError("--decay=exponential needs a --final-learning-rate above 0");
  if (compute.precision == Precision::kFp16 || compute.precision == Precision::kInt8)
    throw UsageError("training takes --precision=auto, fp32 or bf16");
}

}  // namespace timbre
