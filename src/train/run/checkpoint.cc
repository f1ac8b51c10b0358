#include "train/run/checkpoint.h"

#include <boost/describe.hpp>

#include "base/json.h"

namespace timbre {

// These names are in users' files, where version 2 has duties_due for monitor_pending.
// A member of RunState that a file lacks keeps its default.
BOOST_DESCRIBE_STRUCT(Tally, (), (loss, correct, chunks))
BOOST_DESCRIBE_STRUCT(Tallies, (), (speakers, heads))
BOOST_DESCRIBE_STRUCT(UpdateCounts, (), (updates, loss_scale, steps_at_scale))
BOOST_DESCRIBE_STRUCT(Plateau, (), (since_best, waited, cuts))
BOOST_DESCRIBE_STRUCT(ScoredModel, (), (name, score))
BOOST_DESCRIBE_STRUCT(KeptNames, (), (last, best, dropped))
BOOST_DESCRIBE_STRUCT(RunState, (),
                      (step, total_steps, monitor_pending, settings, data_fingerprint, valid_fingerprint, reset_by,
                       counts, skipped_steps, skipped_in_a_row, best_score, plateau, kept, epoch_tallies, log_tallies,
                       gradient_norm, log_bytes, seconds))

namespace {

constexpr int kFormatVersion = 3;
constexpr const char* kVersionKey = "timbre_checkpoint_version";
constexpr const char* kStateKey = "run_state";

RunState ParseState(const std::string& text) {
  const json::value stored = ParseJson(text);
  json::value merged = json::value_from(RunState());
  for (const auto& [name, value] : stored.as_object())
    merged.as_object()[name == "duties_due" ? "monitor_pending" : name] = value;
  auto state = json::value_to<RunState>(merged);
  if (state.step < 0 || state.total_steps < state.step) throw Error("it is damaged: its step is out of range");
  return state;
}

}  // namespace

Checkpoint Checkpoint::Read(const std::string& path) {
  Checkpoint checkpoint;
  int version = 0;
  ReadModelFile(path, [&](Safetensors& file) {
    if (!file.metadata.contains(kVersionKey)) throw Error("it is not a checkpoint");
    version = ParseNumber<int>(file.metadata[kVersionKey]);
    if (version < 2) throw Error("it is a checkpoint of version 1, which cannot be resumed. Use it as a model");
    if (version <= kFormatVersion) checkpoint = FromFile(file);
  });
  if (version > kFormatVersion)
    throw LaterFormatError("{}: a later Timbre wrote this checkpoint. Go on with that one", path);
  return checkpoint;
}

Checkpoint Checkpoint::FromFile(Safetensors& file) {
  return {Model::FromFile(file), std::move(file.tensors), ParseState(file.metadata[kStateKey])};
}

Safetensors Checkpoint::ToFile() const {
  Safetensors file = model.ToFile();
  file.metadata[kVersionKey] = std::to_string(kFormatVersion);
  file.metadata[kStateKey] = json::serialize(json::value_from(state));
  file.tensors.insert(optimizer.begin(), optimizer.end());
  return file;
}

}  // namespace timbre
