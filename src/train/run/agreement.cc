#include "train/run/agreement.h"

#include "base/log.h"
#include "base/random.h"

namespace timbre {

namespace {

template <class Map, class BroadcastValue>
void BroadcastMap(const Ranks& ranks, Map& map, const BroadcastValue& broadcast_value) {
  std::vector<std::string> names;
  for (const auto& [name, value] : map) names.push_back(name);
  size_t size = names.size();
  ranks.Broadcast(size);
  names.resize(size);
  for (std::string& name : names) {
    ranks.BroadcastContainer(name);
    broadcast_value(map[name]);
  }
}

std::string AsText(const Settings& settings) {
  std::string text;
  for (const auto& [name, value] : settings) text += Format("{}={}\n", name, value);
  return text;
}

}  // namespace

void BroadcastCheckpoint(const Ranks& ranks, Checkpoint& checkpoint) {
  if (ranks.Size() == 1) return;
  Safetensors file = ranks.IsLeader() ? checkpoint.ToFile() : Safetensors();
  BroadcastMap(ranks, file.metadata, [&](std::string& text) { ranks.BroadcastContainer(text); });
  BroadcastMap(ranks, file.tensors, [&](Tensor& tensor) {
    ranks.BroadcastContainer(tensor.shape);
    ranks.BroadcastContainer(tensor.values);
  });
  if (!ranks.IsLeader()) checkpoint = Checkpoint::FromFile(file);
}

void RequireSameTask(const Ranks& ranks, const TrainOptions& options, const TrainingData& data, const Model& model) {
  if (ranks.Size() == 1) return;
  const std::array<std::pair<const char*, std::string>, 4> parts = {
      {{"settings", AsText(SettingsToSave(options)) + std::to_string(options.call.max_steps)},
       {"utterances, labels or sounds",
        Format("{} {} {}", data.Dir().Fingerprint(), data.Heads().Fingerprint(), data.Augmentation().Fingerprint())},
       {"weights of the teacher", data.TeacherIdentity()},
       {"features", AsText(SettingsOf(model.front_end))}}};
  for (const auto& [what, text] : parts) {
    if (const std::optional<int> rank = ranks.FirstToDiffer(text)) {
      throw SharedError("{} has other {} than rank 0. Give all ranks the same command and files", ranks.Name(*rank),
                        what);
    }
  }
}

void ReportAgreement(const Ranks& ranks, const TensorMap& tensors) {
  uint64_t hash = StableHash({});
  for (const auto& [name, tensor] : tensors) hash = StableHash(BytesOf(tensor.values), hash);
  const std::optional<int> rank = ranks.FirstToDiffer(std::to_string(hash));
  if (!rank) return Log("all {} ranks hold the same weights", ranks.Size());
  if (ranks.IsLeader()) {
    Warn("{} holds other weights than rank 0, whose weights are kept. Processors of different kinds round differently",
         ranks.Name(*rank));
  }
}

}  // namespace timbre
