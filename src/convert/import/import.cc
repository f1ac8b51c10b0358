#include "convert/import/import.h"

#include <algorithm>
#include <filesystem>

#include "arch/network_config.h"
#include "base/log.h"
#include "base/module.h"
#include "convert/import/importers.h"
#include "convert/import/nnet3.h"
#include "convert/import/torch_checkpoint.h"

namespace timbre {

namespace {

// If `name` is a folder, finds the weights file in it.
Resource FindWeights(const std::string& name) {
  static const std::vector<std::string> usual = {"final.mdl",         "avg_model.pt",
                                                 "avg_model",         "models/avg_model.pt",
                                                 "pytorch_model.bin", "embedding_model.ckpt",
                                                 kModelScopeFile,     "model.safetensors",
                                                 "onnx/model.onnx",   "final.raw"};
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
  return IsZip(input) || IsOldTorchCheckpoint(input) || IsLfsPointer(input) || IsOnnx(input) || Nnet3::IsNext(input);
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

ForeignNetwork Recognize(const Resource& resource, const std::string& path, ForeignWeights& weights) {
  if (Input input = Input::OpenFile(path); Nnet3::IsNext(input)) return FromKaldi(resource, path, weights);
  weights = ForeignWeights::Read(path);
  for (const auto importer :
       {FromPyanNet, FromPyannote, FromSpeechBrain, FromTransformers, FromWeSpeaker, FromReDimNet2, From3dSpeaker}) {
    if (std::optional<ForeignNetwork> network = importer(resource, weights)) return std::move(*network);
  }
  throw Error(
      "it is not a Timbre model, nor one of WeSpeaker, pyannote, SpeechBrain, 3D-Speaker, ReDimNet2 or transformers "
      "with its config. See nnet-import --nnet-config");
}

Model Import(const Resource& resource, const std::string& path, bool is_listed = false) {
  ForeignWeights weights;
  const ForeignNetwork network = Recognize(resource, path, weights);
  Model model = Assemble(*NetworkConfig::FromKeys(network.keys, network.toolkit), weights);
  if (!network.architecture.empty()) model.architecture = network.architecture;
  model.frame_labels = network.frame_labels;
  if (is_listed) return model;
  if (!network.assumption.empty() && FindListedWeights(IdentityOf(model)) == nullptr) Warn("{}", network.assumption);
  Log("imported {}'s {} from {}: {} tensors", network.toolkit, model.architecture, resource.Name(),
      model.tensors.size());
  return model;
}

Model LoadUnlisted(const std::string& name, const ModelReader& read) {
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

// A file of that name comes before the catalogue.
const ListedModel* ListedAs(const std::string& name) {
  std::error_code failure;
  return fs::exists(name, failure) ? nullptr : FindListed(name);
}

std::string FetchOrExplain(const ListedModel& listed) {
  try {
    return listed.Fetch();
  } catch (const Error& error) {
    if (listed.name != kDefaultEmbedder) throw;
    throw Error(
        "cannot get the model {}: {}.\nTo give it by hand, download {} on any machine. Then set TIMBRE_MODEL to the "
        "file's path, and leave the model out",
        listed.name, error.what(), listed.source);
  }
}

Model LoadWeights(const std::string& name, const ModelReader& read) {
  const ListedModel* listed = ListedAs(name);
  if (listed == nullptr) return LoadUnlisted(name, read);
  if (const std::string carried = BesideLibrary(Format("../share/timbre/{}.mdl", listed->name)); fs::exists(carried))
    return read(carried);
  if (!listed->is_tried) Warn("{} has never been tried with its published files, so check its results", listed->name);
  if (listed->sha256.empty()) return LoadUnlisted(listed->source, read);
  const std::string path = FetchOrExplain(*listed);
  return WithContext(path, [&] { return Import(Resource::Of(path), path, true); });
}

void AddThresholds(const ListedModel& listed, Model& model, const std::string& segmentation) {
  model.chain = listed.chain;
  model.chain_tensors = listed.chain_tensors;
  model.detector = LoadSegmentation(segmentation);
}

Model Load(const std::string& name, const ModelReader& read, const std::string& segmentation = {}) {
  Model model = LoadWeights(name, read);
  if (const ListedModel* listed = ListedAs(name); listed != nullptr && !listed->chain.empty())
    AddThresholds(*listed, model, segmentation);
  return model;
}

std::string VariableOr(const char* variable, std::string_view otherwise) {
  const char* const value = std::getenv(variable);
  return std::string(value != nullptr && *value != 0 ? value : otherwise);
}

}  // namespace

Model LoadModel(const std::string& name) { return Load(name, Model::Read); }
Model LoadNetwork(const std::string& name) { return Load(name, Model::ReadNetwork); }

Model LoadNetworkOrDefault(const std::optional<std::string>& name, const std::string& segmentation) {
  const std::string usual = VariableOr("TIMBRE_MODEL", {});
  if (name || usual.empty())
    return Load(name.value_or(std::string(kDefaultEmbedder)), Model::ReadNetwork, segmentation);
  Model model = WithContext("TIMBRE_MODEL", [&] { return LoadWeights(usual, Model::ReadNetwork); });
  AddListedThresholds(model, segmentation);
  return model;
}

void AddListedThresholds(Model& model, const std::string& segmentation) {
  if (!model.chain.empty()) return;
  if (const ListedModel* listed = FindListedOrigin({IdentityOf(model), IdentityOf(model.graph, {})}))
    AddThresholds(*listed, model, segmentation);
}

std::shared_ptr<const Model> LoadSegmentation(std::string name, const Model& embedder) {
  if (name.empty() && embedder.detector) return embedder.detector;
  if (name.empty()) name = VariableOr("TIMBRE_SEGMENTATION", kDefaultSegmentation);
  if (Lowercase(name) == "energy") return nullptr;
  try {
    Model model = LoadWeights(name, Model::ReadNetwork);
    return model.detector ? model.detector : std::make_shared<const Model>(std::move(model));
  } catch (const Error& error) {
    throw Error(
        "cannot load the segmentation network: {}. Give its file as TIMBRE_SEGMENTATION or --segmentation, or do "
        "without it by TIMBRE_SEGMENTATION=energy or --segmentation=energy",
        error.what());
  }
}

std::optional<std::string> TakeModelArgument(std::vector<std::string>& arguments, size_t count_with_model) {
  std::string first = arguments.front();
  if (arguments.size() >= count_with_model) {
    arguments.erase(arguments.begin());
    return first;
  }
  bool is_model = IsRemoteName(first) || ListedAs(first) != nullptr;
  if (std::error_code failure; fs::is_regular_file(first, failure)) {
    Input input = Input::OpenFile(first);
    // The upper half of a safetensors header's length is zero, which tells it from headerless audio.
    is_model = IsZip(input) || Nnet3::IsNext(input) ||
               (SafetensorsHeader::IsNext(input) && input.Peek(8).ends_with(std::string(4, '\0')));
  }
  if (is_model)
    throw UsageError("expected {} arguments with the model {}, but got {}. --help lists them", count_with_model,
                     Quote(first), arguments.size());
  return std::nullopt;
}

Model ImportWithConfig(const std::string& name, const std::string& config) {
  const auto network = NetworkConfig::Read(config, LoadNetwork);
  const Resource resource = FindWeights(name);
  const std::string path = resource.Require();
  return WithContext(resource.Name(), [&] { return Assemble(*network, ForeignWeights::Read(path)); });
}

}  // namespace timbre
