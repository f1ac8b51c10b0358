#include "train/options/train_options.h"

#include <set>

#include "base/tool.h"
#include "train/options/presets.h"

namespace timbre {

namespace {

void SetOptimizerDefaults(const Options& given, UpdateSettings& settings) {
  struct Defaults {
    double learning_rate, weight_decay, momentum, rho, epsilon;
  };
  // In the order of OptimizerType.
  constexpr std::array<Defaults, 6> kDefaults = {{{0.002, 0.05, 0.9, 0.99, 1e-8},
                                                  {0.1, 1e-4, 0.9, 0.99, 1e-8},
                                                  {0.001, 0, 0.9, 0.99, 1e-8},
                                                  {0.001, 0, 0, 0.99, 1e-8},
                                                  {1, 0, 0.9, 0.9, 1e-6},
                                                  {0.002, 0.05, 0.95, 0.99, 1e-8}}};
  auto& [optimizer, schedule] = settings;
  const Defaults& defaults = kDefaults[static_cast<size_t>(optimizer.type)];
  if (!given.WasSet("learning-rate")) schedule.learning_rate = defaults.learning_rate;
  if (!given.WasSet("weight-decay")) optimizer.weight_decay = defaults.weight_decay;
  if (!given.WasSet("momentum")) optimizer.momentum = defaults.momentum;
  if (!given.WasSet("rho")) optimizer.rho = defaults.rho;
  if (!given.WasSet("epsilon")) optimizer.epsilon = defaults.epsilon;
  if (!given.WasSet("final-learning-rate"))
    schedule.final_learning_rate = std::min(schedule.final_learning_rate, schedule.learning_rate);
}

void Require(bool holds, std::string_view message) {
  if (!holds) throw UsageError("{}", message);
}

}  // namespace

void OptimizerOptions::Register(Options& options) {
  options.AddChoice("optimizer", &type, {"adamw", "sgd", "adam", "rmsprop", "adadelta", "muon"}, "Optimiser");
  options.Add("weight-decay", &weight_decay,
              "Weight decay; the default is 0.0001 for sgd, and 0 for all but adamw and muon", {0});
  options.Add("momentum", &momentum, "sgd, rmsprop, muon: momentum; the default is 0 for rmsprop and 0.95 for muon",
              {0, 1});
  options.Add("nesterov", &nesterov, "sgd: use Nesterov's momentum");
  options.Add("beta1", &beta1, "adam, adamw: decay of the mean gradient", {0, 0.999999});
  options.Add("beta2", &beta2, "adam, adamw: decay of the mean squared gradient", {0, 0.999999});
  options.Add("rho", &rho, "rmsprop, adadelta: decay of the mean squares; the default for adadelta is 0.9",
              {0, 0.999999});
  options.Add("epsilon", &epsilon, "Keeps divisors above 0; the default for adadelta is 1e-06", {1e-30});
  AddNamedNumbers(options, "weight-decay-by", &weight_decay_by,
                  "Weight decay of some tensors, as in *.bias=0; the last match counts");
  AddNamedNumbers(options, "learning-rate-by", &learning_rate_by,
                  "Factors on the rate of some tensors, as in classifier=10");
  options.AddList("freeze", &freeze, "Patterns of tensors to leave as they are, or \"backbone\"");
  options.AddList("train-only", &train_only, "Patterns of the only tensors to change");
  options.Add("freeze-statistics", &freeze_statistics,
              "Batch normalisation uses its stored statistics, and keeps them");
  options.Add("pull-to-start", &pull_to_start, "Like --weight-decay, but towards the starting weights", {0});
  options.Add("start-share", &start_share, "Models are interpolated with the starting weights, which get this share",
              {0, 0.99});
  options.Add("low-rank", &low_rank, "If not 0, the most rank of the change to each weight matrix, as in LoRA", {0});
  options.Add("lookahead-steps", &lookahead_steps, "Lookahead: steps between pulls to the slow weights; 0 for none",
              {0});
  options.Add("lookahead-alpha", &lookahead_alpha, "Lookahead: how far the slow weights move", {1e-6, 1});
  options.Add("ema-decay", &ema_decay, "If not 0, models are an exponential average of the weights, with this decay",
              {0, 0.9999999});
  options.Add("clip-norm", &clip_norm, "Most that the norm of the whole gradient may be; 0 for no limit", {0});
  options.Add("clip-adaptive", &clip_adaptive, "Most that a unit's gradient may be against its weights; 0 for no limit",
              {0});
}

void ChunkOptions::Register(Options& options) {
  options.Add("batch-size", &batch_size, "Chunks in one optimiser step, of all ranks together", {2, 1'000'000});
  options.Add("chunk-frames", &chunk_frames, "Frames in a chunk; a shorter utterance is repeated", {2, 1'000'000});
  options.Add("min-chunk-frames", &min_chunk_frames, "If not 0, each step draws a length from this to --chunk-frames",
              {0});
  options.Add("chunks-per-utterance", &chunks_per_utterance, "Chunks that an epoch draws from each utterance",
              {1, 10000});
  options.AddChoice("sampler", &sampler, {"uniform", "balanced"},
                    "Whether each utterance or each speaker has an equal share");
  options.Add("shuffle-buffer", &shuffle_buffer, "Utterances from shards that are held to draw from", {1});
  options.Add("speed-factors", &speed_factors,
              "Speeds, each making new speakers; by default 0.9,1,1.1 for audio. 1 turns this off", {0.5, 2});
  channels.Register(options);
  options.Add("seed", &seed, "Seed of every random draw");
  options.Add("dither", &dither, "Dither in training only; 0 for the model's own", {0});
  augment.Register(options);
  spec_augment.Register(options);
}

void TeacherOptions::Register(Options& options) {
  options.Add("teacher", &model, "Model to learn from, or \"self\" for the given one; the data then need no utt2spk");
  options.Add("clean-teacher", &hears_clean, "The teacher hears each chunk without augmentation");
  options.Add("embedding-weight", &embedding_weight, "Weight of the distance from the teacher's embeddings", {0});
  options.Add("posterior-weight", &posterior_weight, "Weight of the divergence from the teacher's posteriors", {0});
  options.Add("temperature", &temperature, "What softens both models' posteriors", {0.01, 1000});
}

void ObjectiveOptions::Register(Options& options) {
  loss.Register(options);
  margin.Register(options);
  options.Add("label-weight", &label_weight,
              "Weight of the loss on speaker labels; the default is 0 with --teacher or --frame-weight", {0});
  teacher.Register(options);
  AddNamedNumbers(options, "heads", &heads,
                  "Labels to learn as well, with their weights: lang=0.1 reads utt2lang or spk2lang");
  AddNamedNumbers(options, "adversarial-heads", &adversarial_heads, "The same for labels that embeddings should hide");
  options.Add("ctc-weight", &ctc_weight, "Weight of CTC on the characters of text, for utterances that fit in a chunk",
              {0});
  options.Add("frame-weight", &frame_weight, "Weight of the loss on each frame's labels, from the data's rttm", {0});
  options.Add("dropout", &dropout, "Dropout before each layer that follows the pooling", {0, 0.99});
  options.Add("layer-drop", &layer_drop, "Chance that a chunk skips a residual branch", {0, 0.99});
  options.Add("accumulate", &accumulate, "Parts in which a step's batch is computed, to save memory", {1});
}

void UpdateSettings::Register(Options& options) {
  optimizer.Register(options);
  schedule.Register(options);
}

void TaskSettings::Register(Options& options) {
  chunks.Register(options);
  objective.Register(options);
}

void MonitorOptions::Register(Options& options) {
  options.Add("valid-data", &valid_data, "Data directory to validate on");
  AddInterval(options, "valid-every", &valid_every,
              "How often to validate: Nsteps, Nmin, Nepochs, or several with commas");
  options.AddChoice("valid-metric", &metric, {"auto", "loss", "accuracy", "eer"},
                    "What ranks models; auto takes the EER if there is one");
  options.Add("top-k", &top_k, "Validation counts a speaker among this many best guesses as right", {1});
  options.Add("patience", &patience, "Stop after this many validations with no gain; 0 for never", {0});
  AddInterval(options, "checkpoint-every", &checkpoint_every, "How often to write a checkpoint");
  options.Add("keep-last", &keep_last,
              "How many models to keep from the last checkpoints that steps or epochs called for", {0});
  options.Add("keep-best", &keep_best, "How many of the best models on validation to keep", {0});
  AddInterval(options, "log-every", &log_every, "How often to write to log/train.csv and TensorBoard");
}

void ParallelOptions::Register(Options& options) {
  options.Add("sync-norm", &sync_norm, "Batch normalisation sees the chunks of all ranks, and not each rank's own");
  options.AddChoice("compress-gradients", &compression, {"none", "fp16", "bf16"}, "How gradients go between ranks");
  options.Add("bucket-mb", &bucket_megabytes, "Megabytes of gradients that go between ranks at a time", {0});
}

void CallOptions::Register(Options& options) {
  options.Add("max-steps", &max_steps, "Stop at this step, with the schedules of the whole run; 0 for no limit", {0});
  options.Add("reset-optimizer", &reset_optimizer, "Drop the checkpoint's optimiser, which lets its settings change");
  options.Add("dry-run", &dry_run, "Print the model, peak memory and time for an epoch, and write nothing");
  options.Add("valid-only", &valid_only, "Print the validation of the checkpoint or else the model, and write nothing");
  options.Add("check-resume", &check_resume,
              "Only exit: 0 if it can go on in <exp-dir>, 3 if not, 4 if it is complete but has no checkpoint");
  options.Add("saved-settings", &saved_settings, "Take what is not given from <exp-dir>/train.conf");
  AddThreadsOption(options, &num_threads);
  options.Add("num-loader-threads", &num_loader_threads,
              "Threads that make chunks; 0 for half of --num-threads, or with a GPU all but one", {0, 1024});
  options.Add("gpus", &gpus, "GPUs for a host's ranks to take in turn, as in 2,3; by default all that are visible",
              {0});
  ranks.Register(options);
}

void TrainOptions::Register(Options& options) {
  AddPresetOption(options, &presets);
  options.Add("num-epochs", &num_epochs, "Epochs in the whole run; raise it to go on with a finished one",
              {1, 1'000'000});
  options.AddChoice("input", &input, {"auto", "audio", "features"},
                    "What to read; auto takes wav.scp if there is one, else feats.scp");
  TaskSettings::Register(options);
  UpdateSettings::Register(options);
  monitor.Register(options);
  compute.Register(options);
  parallel.Register(options);
  options.Add("loss-scale-steps", &loss_scale_steps, "fp16: steps without overflow after which the loss scale doubles",
              {1});
  options.Add("max-skipped-steps", &max_skipped_steps, "Steps in a row that are not finite, at which training stops",
              {1});
  call.Register(options);
}

void TrainOptions::Resolve(const Options& given) {
  SetOptimizerDefaults(given, *this);
  if (objective.loss.type == LossType::kSoftmax) objective.margin.margin = objective.margin.initial = 0;
  const TeacherOptions& teacher = objective.teacher;
  if ((!teacher.model.empty() || objective.frame_weight > 0) && !given.WasSet("label-weight"))
    objective.label_weight = 0;
  Require(
      !teacher.model.empty() || (objective.label_weight + objective.frame_weight > 0 && teacher.posterior_weight == 0),
      "--label-weight=0 and --posterior-weight need --teacher");
  Require(teacher.model.empty() || teacher.embedding_weight + teacher.posterior_weight > 0,
          "--teacher needs an --embedding-weight or a --posterior-weight above 0");
  const std::vector<double>& speeds = chunks.speed_factors;
  Require(std::set(speeds.begin(), speeds.end()).size() == speeds.size(), "--speed-factors names a speed twice");
  Require(chunks.min_chunk_frames <= chunks.chunk_frames, "--min-chunk-frames is above --chunk-frames");
  Require(objective.margin.start_fraction <= objective.margin.end_fraction,
          "--margin-end-fraction is before --margin-start-fraction");
  Require(objective.accumulate <= chunks.batch_size / 2, "--accumulate leaves parts of fewer than 2 chunks. Lower it");
  Require(objective.loss.sampled_classes == 0 || objective.loss.sampled_classes > chunks.batch_size,
          "--sampled-classes must be above --batch-size");
  Require(
      objective.loss.inter_top_k == 0 || objective.loss.type == LossType::kAam || objective.loss.type == LossType::kAm,
      "--inter-top-k needs --loss=aam or am");
  Require(objective.loss.label_smoothing == 0 || objective.loss.type != LossType::kSphereFace2,
          "--label-smoothing does not apply to --loss=sphereface2");
  Require(optimizer.low_rank == 0 || (optimizer.pull_to_start == 0 && optimizer.lookahead_steps == 0),
          "--low-rank does not go with --pull-to-start or --lookahead-steps");
  Require(schedule.decay != Decay::kExponential || schedule.final_learning_rate > 0,
          "--decay=exponential needs a --final-learning-rate above 0");
  Require((schedule.decay == Decay::kPiecewise) != schedule.segments.empty(),
          "--decay=piecewise and --rate-segments need each other");
  Require(schedule.cycles == 1 || schedule.decay == Decay::kCosine, "--cycles needs --decay=cosine");
  Require(
      !monitor.valid_data.empty() || (schedule.decay != Decay::kPlateau && monitor.patience == 0 && !call.valid_only),
      "--decay=plateau, --patience and --valid-only need --valid-data");
  Require(!call.dry_run || !call.valid_only, "give --dry-run or --valid-only, not both");
  Require(compute.precision != Precision::kInt8, "training takes --precision=auto, fp32, bf16 or fp16");
}

Settings SettingsToSave(const TrainOptions& options) {
  Settings settings = SettingsOf(options);
  for (const auto& [name, value] : SettingsOf(options.call)) settings.erase(name);
  settings.erase("device");
  return settings;
}

}  // namespace timbre
