#pragma once

#include "export/onnx_graph.h"
#include "graph/model.h"

namespace timbre {

inline constexpr int kOnnxOpset = 17;

// Translates a model from FoldForInference into ONNX nodes. The input is feats [B, T, features] or samples [B, T], and
// the output is embs [B, dimension] or frames [B, output frames, dimension].
void AddNetwork(const Model& model, OnnxGraph& onnx);

// Reorders the four quarters of an LSTM's weight or bias. PyTorch's gates are input, forget, cell and output, and
// ONNX's are input, output, forget and cell.
inline constexpr std::array<size_t, 4> kTorchToOnnxGates = {0, 3, 1, 2};
inline constexpr std::array<size_t, 4> kOnnxToTorchGates = {0, 2, 3, 1};
Vector ReorderGates(std::span<const float> values, const std::array<size_t, 4>& sources);

}  // namespace timbre
