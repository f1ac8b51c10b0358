#pragma once

#include <string>
#include <vector>

#include "feat/front_end.h"
#include "graph/graph.h"
#include "graph/safetensors.h"

namespace timbre {

// [classes, sub-centres * dimension of the training position]. It is no part of the graph: only training reads it.
inline constexpr const char* kClassifierWeight = "classifier.weight";

// Of an auxiliary head: [labels, input dimension + 1], with the bias last.
inline std::string HeadWeight(const std::string& head) { return "classifier." + head + ".weight"; }
inline constexpr const char* kCtcHead = "ctc";

// When the frames of an output lie: frame t is centred at first_seconds + t * shift_seconds.
struct FrameTimes {
  double first_seconds;
  double shift_seconds;
};

// All that is needed to run a network or go on training it. docs/formats.md describes the file.
struct Model {
  std::string architecture;  // For people only; the graph decides.
  FrontEndOptions front_end;
  Graph graph;
  TensorMap tensors;
  std::vector<std::string> labels;  // Of the classifier's rows; none before training names them.

  std::map<std::string, std::vector<std::string>> heads;  // The labels of each auxiliary head.
  std::vector<std::string> frame_labels;  // Of the channels of the graph's FrameOutput, once it is trained.
  bool fresh = false;                     // Whether all weights are still random.
  // For int8, by the name of a convolution: [3, its input's channels], the lowest, the highest and the mean value that
  // it read from some audio. It holds only for these weights.
  TensorMap calibration;
  // What nnet-deploy adds, which also holds only for these weights: the scoring chain, as decide/stored_chain.h reads
  // it, and the identity of a model whose embeddings these can be compared with.
  std::string chain;
  TensorMap chain_tensors;
  std::string teacher;

  int64_t NumClasses() const;
  // `value` must have a time axis.
  FrameTimes TimesOf(Value value) const;

  // Also reads the model in a checkpoint.
  static Model Read(const std::string& rxfilename);
  // Passes over the classifier and the heads.
  static Model ReadNetwork(const std::string& rxfilename);
  // To a place that the user names. Replaces only a model that this tool wrote.
  void Write(const std::string& wxfilename) const { ToFile().Write(wxfilename, OwnSafetensorsFile("a model")); }

  // Takes the model's tensors out of `file`, and leaves any others.
  static Model FromFile(Safetensors& file);
  Safetensors ToFile() const;
};

// How a name becomes a model.
using ModelReader = std::function<Model(const std::string&)>;

bool IsTimbreModel(const SafetensorsHeader& header);

// Reads a model or checkpoint file, hands it to `use`, and names the file in whatever goes wrong.
void ReadModelFile(const std::string& rxfilename, const std::function<void(Safetensors&)>& use,
                   std::string_view skipped_prefix = {});

// For whatever changes the weights. Says what it drops.
void DropFittedParts(Model& model);
void WarnOfDroppedChain(const Model& model);

// Of the network's weights and the front end. Chains and galleries store it, so it is the same in every release.
std::string IdentityOf(const Model& model);

// Of the layers up to `position`, which IdentityOf leaves out. Galleries and archives store it, so it is the same in
// every release.
std::string IdentityOf(const Graph& graph, const std::string& position);

// Of the front end, the graph, the weights and the calibration. It may differ between builds.
uint64_t FingerprintOf(const Model& model);

// What keeps the weights of `a` from meaning the same in `b`; empty if nothing does.
std::string DescribeMismatch(const Model& a, const Model& b);

}  // namespace timbre
