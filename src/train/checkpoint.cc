#include "train/checkpoint.h"

#include <boost/describe.hpp>

#include "base/json.h"

namespace timbre {

// These names are in users' files. A new member must be a std::optional, which may be absent.
BOOST_DESCRIBE_STRUCT(Tally, (), (loss, correct, chunks))
BOOST_DESCRIBE_STRUCT(RunState, (),
                      (step, total_steps, settings, data_fingerprint, valid_fingerprint, best_score, epoch_tally,
                       log_tally, log_bytes, seconds))

namespace {
constexpr int kFormatVersion = 1;
constexpr const char* kVersionKey = "timbre_checkpoint_version";
constexpr const char* kStateKey = "run_state";
}  // namespace

Checkpoint Checkpoint::Read(const std::string& path) {
  Checkpoint checkpoint;
  ReadModelFile(path, [&](Safetensors& file) {
    if (!file.metadata.contains(kVersionKey)) throw Error("it is not a checkpoint");
    if (ParseNumber<int>(file.metadata[kVersionKey]) > kFormatVersion)
      throw Error("a later Timbre wrote this checkpoint. Go on with that one");
    checkpoint.model = Model::FromFile(file);
    checkpoint.optimizer = std::move(file.tensors);
    checkpoint.state = json::value_to<RunState>(ParseJson(file.metadata[kStateKey]));
    if (checkpoint.state.step < 1 || checkpoint.state.total_steps < checkpoint.state.step)
      throw Error("it is damaged: its step is out of range");
  });
  return checkpoint;
}

void Checkpoint::Write(const std::string& path) const {
  Safetensors file = model.ToFile();
  file.metadata[kVersionKey] = std::to_string(kFormatVersion);
  file.metadata[kStateKey] = json::serialize(json::value_from(state));
  file.tensors.insert(optimizer.begin(), optimizer.end());
  file.Write(path);
}

}  // namespace timbre
