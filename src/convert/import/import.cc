#include "convert/import/import.h"

#include <algorithm>
#include <filesystem>

#include "arch/network_config.h"
#include "base/log.h"
#include "base/module.h"
#include "convert/import/importers.h"
#include "convert/import/torch_checkpoint.h"

namespace timbre {

namespace {

// If `name` is a folder, finds the weights file in it.
Resource FindWeights(const std::string& name) {
  static const std::vector<std::string> usual = {"final.mdl",           "avg_model.pt",      "avg_model",
                                                 "models/avg_model.pt", "pytorch_model.bin", "embedding_model.ckpt",
                                                 kModelScopeFile,       "model.safetensors", "onnx/model.onnx"};
  Resource resource = Resource::Of(name);
  if (!resource.file.empty()) return resource;
  const std::optional<Resource::Found> found = resource.FindFirst(usual);
  if (!found) throw Error("{} has none of {}. Give the file of the weights", Quote(name), Join(usual));
  return Resource::Of(resource.Resolve(
      found->file == kModelScopeFile ? WithContext(name, [&] { return ModelScopeWeights(*found); }) : found->file));
}

bool IsForeign(const std::string& path) {
  Input input = Input::OpenFile(path);
  if (SafetensorsHeader::IsNext(input) && !IsZip(input)) return !IsTimbreModel(SafetensorsHeader::Read(input));
  return IsZip(input) || IsOldTorchCheckpoint(input) || IsLfsPointer(input) || IsOnnx(input);
}

std::vector<int64_t> WithoutOnes(std::vector<int64_t> shape) {
  std::erase(shape, 1);
  return shape;
}

// Runs before any values are read, so that a wrong or oversized file is refused cheaply.
void CheckShapes(ForeignWeights weights, const std::vector<ParameterSpec>& specs) {
  constexpr const char* kAdvice = "Check that the weights and the config belong together";
  int64_t values = 0;
  for (const ParameterSpec& spec : specs) {
    const auto tensor = weights.tensors.extract(spec.name);
    if (!tensor) throw Error("it has no tensor {}, which the network needs. {}", Quote(spec.name), kAdvice);
    if (WithoutOnes(tensor.mapped().shape) != WithoutOnes(spec.shape)) {
      throw Error("the tensor {} has the shape {}, but the network needs {}. {}", Quote(spec.name),
                  DescribeShape(tensor.mapped().shape), DescribeShape(spec.shape), kAdvice);
    }
    values += NumElements(spec.shape);
  }
  std::erase_if(weights.tensors, [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  if (!weights.tensors.empty())
    throw Error("the network has no place for {} of its tensors, first {}. {}", weights.tensors.size(),
                Quote(weights.tensors.begin()->first), kAdvice);
  if (values > weights.file_bytes)
    throw Error("it claims {} weights, more than its {} bytes can hold", values, weights.file_bytes);
}

Model Assemble(const NetworkConfig& config, const ForeignWeights& weights) {
  Model model = config.BuildWithoutWeights();
  const std::vector<ParameterSpec> specs = model.graph.Parameters();
  CheckShapes(weights, specs);
  for (const ParameterSpec& spec : specs) {
    model.tensors[spec.name] = WithContext("the tensor " + Quote(spec.name), [&] {
      Tensor tensor{spec.shape, weights.tensors.at(spec.name).read()};
      if (!AllFinite<float>(tensor.values)) throw Error("it holds NaN or infinity");
      if (spec.name.ends_with(".running_var") && std::ranges::min(tensor.values) < 0)
        throw Error("it holds a negative variance");
      return tensor;
    });
  }
  return model;
}

Model Import(const Resource& resource, const std::string& path) {
  ForeignWeights weights = ForeignWeights::Read(path);
  for (const auto importer : {FromPyanNet, FromPyannote, FromSpeechBrain, FromWeSpeaker, From3dSpeaker}) {
    const std::optional<ForeignNetwork> network = importer(resource, weights);
    if (!network) continue;
    Model model = Assemble(*NetworkConfig::FromKeys(network->keys, network->toolkit), weights);
    if (!network->architecture.empty()) model.architecture = network->architecture;
    model.frame_labels = network->frame_labels;
    Log("imported {}'s {} from {}: {} tensors", network->toolkit, model.architecture, resource.Name(),
        model.tensors.size());
    return model;
  }
  throw Error(
      "it is not a Timbre model, nor one of WeSpeaker, pyannote, SpeechBrain or 3D-Speaker with its config. See "
      "nnet-import --nnet-config");
}

// The copy that a package carries, or else the hub's file, pinned by revision and hash.
std::string FindDefaultSegmentation() {
  if (std::string carried = BesideLibrary(Format("../share/timbre/{}.mdl", kDefaultSegmentation)); fs::exists(carried))
    return carried;
  Resource pinned = Resource::Of(
      "hf:onnx-community/pyannote-segmentation-3.0@733a93b6473d019a773298e08cefa686894b1854/onnx/model.onnx");
  pinned.sha256 = "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25";
  pinned.Require();
  return pinned.Name();
}

Model Load(const std::string& name, const ModelReader& read) {
  if (name == kDefaultSegmentation && !fs::exists(name)) return Load(FindDefaultSegmentation(), read);
  std::error_code failure;
  if (!IsRemoteName(name) && (name == "-" || !(std::filesystem::is_regular_file(name, failure) ||
                                               std::filesystem::is_directory(name, failure))))
    return read(name);
  const Resource resource = FindWeights(name);
  const std::string path = resource.Require();
  if (WithContext(resource.Name(), [&] { return IsForeign(path); }))
    return WithContext(resource.Name(), [&] { return Import(resource, path); });
  return resource.IsRemote() ? WithContext(resource.Name(), [&] { return read(path); }) : read(path);
}

}  // namespace

void ForeignNetwork::SetAll(std::string_view settings) {
  for (const std::string_view setting : Split(settings))
    keys.push_back(ParseAssignment(setting, toolkit + "'s settings"));
}

void ForeignNetwork::SetBlocks(const ForeignWeights& weights) {
  std::vector<std::string> blocks;
  while (const int count = weights.Count(Format("layer{}.", blocks.size() + 1), ".conv1.weight"))
    blocks.push_back(std::to_string(count));
  Set("blocks", Join(blocks, ","));
}

Model LoadModel(const std::string& name) { return Load(name, Model::Read); }
Model LoadNetwork(const std::string& name) { return Load(name, Model::ReadNetwork); }

Model ImportWithConfig(const std::string& name, const std::string& config) {
  const auto network = NetworkConfig::Read(config);
  const Resource resource = FindWeights(name);
  const std::string path = resource.Require();
  return WithContext(resource.Name(), [&] { return Assemble(*network, ForeignWeights::Read(path)); });
}

}  // namespace timbre
