// The options of nnet-train, grouped by concern.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/decoder.h"
#include "base/pattern.h"
#include "corpus/augmenter.h"
#include "corpus/data_dir.h"
#include "dist/ranks.h"
#include "feat/spec_augment.h"
#include "graph/executor.h"
#include "nnet/loss_options.h"
#include "train/options/interval.h"
#include "train/options/schedule.h"

namespace timbre {

enum class OptimizerType { kAdamW, kSgd, kAdam, kRmsProp, kAdadelta, kMuon };

struct OptimizerOptions {
  OptimizerType type = OptimizerType::kAdamW;
  double weight_decay = 0.05;
  double momentum = 0.9;
  bool nesterov = true;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double rho = 0.99;
  double epsilon = 1e-8;
  std::vector<NamedNumber> weight_decay_by;
  std::vector<NamedNumber> learning_rate_by;
  std::vector<std::string> freeze;
  std::vector<std::string> train_only;
  bool freeze_statistics = false;
  double pull_to_start = 0;
  double start_share = 0;
  int low_rank = 0;
  int lookahead_steps = 0;
  double lookahead_alpha = 0.5;
  double ema_decay = 0;
  double clip_norm = 0;
  double clip_adaptive = 0;

  void Register(Options& options);
  // Whether the models that training writes differ from the weights that it updates.
  bool AveragesWeights() const { return ema_decay > 0 || start_share > 0; }
};

enum class SamplerType { kUniform, kBalanced };

struct ChunkOptions {
  int batch_size = 64;
  int chunk_frames = 200;
  int min_chunk_frames = 0;
  int chunks_per_utterance = 1;
  SamplerType sampler = SamplerType::kUniform;
  int64_t shuffle_buffer = 2500;
  std::vector<double> speed_factors;  // Empty means 0.9, 1 and 1.1 for audio, and 1 for stored features.
  ChannelOptions channels;
  int64_t seed = 0;
  double dither = 0;
  AugmentOptions augment;
  SpecAugmentOptions spec_augment;

  void Register(Options& options);
  int ShortestChunk() const { return min_chunk_frames > 0 ? min_chunk_frames : chunk_frames; }
};

struct TeacherOptions {
  std::string model;
  bool hears_clean = false;
  double embedding_weight = 1;
  double posterior_weight = 0;
  double temperature = 4;

  void Register(Options& options);
};

// The losses, their weights, and regularisation.
struct ObjectiveOptions {
  LossOptions loss;
  MarginOptions margin;
  double label_weight = 1;
  TeacherOptions teacher;
  std::vector<NamedNumber> heads;
  std::vector<NamedNumber> adversarial_heads;
  double ctc_weight = 0;
  double frame_weight = 0;
  double dropout = 0;
  double layer_drop = 0;
  int accumulate = 1;

  void Register(Options& options);
  // False if only a teacher's embeddings or frame targets are learnt.
  bool UsesClassifierInput() const {
    return label_weight + teacher.posterior_weight + ctc_weight > 0 || !heads.empty() || !adversarial_heads.empty();
  }
  bool LearnsOnlyFrames() const { return !UsesClassifierInput() && teacher.model.empty(); }
};

// Settings that must not change when a run resumes from its checkpoint, unless its optimiser is reset.
struct UpdateSettings {
  OptimizerOptions optimizer;
  ScheduleOptions schedule;

  void Register(Options& options);
};

// Settings that must never change when a run resumes.
struct TaskSettings {
  ChunkOptions chunks;
  ObjectiveOptions objective;

  void Register(Options& options);
};

enum class Metric { kAuto, kLoss, kAccuracy, kEer };

struct MonitorOptions {
  std::string valid_data;
  Interval valid_every = {.epochs = 1};
  Metric metric = Metric::kAuto;
  int top_k = 1;
  int patience = 0;
  Interval checkpoint_every = {.epochs = 1, .minutes = 5};
  int keep_last = 10;
  int keep_best = 1;
  Interval log_every = {.steps = 10};

  void Register(Options& options);
  bool OutOfPatience(const Plateau& plateau) const { return patience > 0 && plateau.since_best >= patience; }
};

enum class GradientType { kFp32, kFp16, kBf16 };

// How several ranks share a step.
struct ParallelOptions {
  bool sync_norm = false;
  GradientType compression = GradientType::kFp32;
  double bucket_megabytes = 4;

  void Register(Options& options);
};

// Options that apply to one invocation, and are not saved.
struct CallOptions {
  int64_t max_steps = 0;
  bool reset_optimizer = false;
  bool dry_run = false;
  bool valid_only = false;
  bool check_resume = false;
  bool saved_settings = true;
  int num_threads = 1;
  int num_loader_threads = 0;
  std::vector<int> gpus;
  RankOptions ranks;
  bool on_gpu = false;  // Set once the device is chosen.

  void Register(Options& options);
  // With a GPU, one thread drives it and the others feed it. Idle threads of LibTorch's would spin against them.
  int ComputeThreads() const { return on_gpu ? 1 : num_threads; }
  int LoaderThreads() const {
    return num_loader_threads > 0 ? num_loader_threads : std::max(on_gpu ? num_threads - 1 : num_threads / 2, 1);
  }
};

struct TrainOptions : TaskSettings, UpdateSettings {
  std::vector<std::string> presets;
  int num_epochs = 10;
  InputKind input = InputKind::kAuto;
  MonitorOptions monitor;
  ComputeOptions compute;
  ParallelOptions parallel;
  int loss_scale_steps = 2000;
  int max_skipped_steps = 10;
  CallOptions call;

  void Register(Options& options);
  // Fills in the defaults that depend on other options. Throws a UsageError for options that do not fit together.
  void Resolve(const Options& given);
};

// The settings that belong to the run, and not to one invocation or one machine.
Settings SettingsToSave(const TrainOptions& options);

}  // namespace timbre
