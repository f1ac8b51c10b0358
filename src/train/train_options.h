#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audio/decoder.h"
#include "corpus/data_dir.h"
#include "graph/executor.h"
#include "nnet/loss_options.h"

namespace timbre {

enum class OptimizerType { kAdamW, kSgd };

struct OptimizerOptions {
  OptimizerType type = OptimizerType::kAdamW;
  double weight_decay = 0.05;
  double momentum = 0.9;
  bool nesterov = true;
  double beta1 = 0.9;
  double beta2 = 0.999;

  void Register(Options& options);
};

enum class Decay { kCosine, kExponential, kConstant };

// Times are fractions of the whole run, so that one schedule suits any number of epochs.
struct ScheduleOptions {
  double learning_rate = 0.002;
  double final_learning_rate = 1e-5;
  Decay decay = Decay::kCosine;
  double warmup_fraction = 0.08;
  double margin = 0.2;
  double margin_start_fraction = 0.1;
  double margin_end_fraction = 0.4;

  void Register(Options& options);
};

struct ChunkOptions {
  int batch_size = 64;
  int chunk_frames = 200;
  int chunks_per_utterance = 1;
  std::vector<double> speed_factors;  // None: 0.9, 1 and 1.1 for audio, and 1 for stored features.
  ChannelOptions channels;
  int64_t seed = 0;

  void Register(Options& options);
};

// What must stay the same for a run to go on from its checkpoint.
struct RunSettings {
  ChunkOptions chunks;
  LossOptions loss;
  OptimizerOptions optimizer;
  ScheduleOptions schedule;

  void Register(Options& options);
};

struct TrainOptions {
  RunSettings run;
  int num_epochs = 10;
  InputKind input = InputKind::kAuto;
  std::string valid_data;
  ComputeOptions compute;
  int num_threads = 1;
  int num_loader_threads = 0;
  double checkpoint_seconds = 300;
  int keep_epochs = 10;
  int log_steps = 10;

  void Register(Options& options);
  // Fills in the defaults that depend on other options. Throws a UsageError for options that do not fit together.
  void Resolve(const Options& given);
};

}  // namespace timbre
