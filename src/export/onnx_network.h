#pragma once

#include "export/onnx_graph.h"
#include "graph/model.h"

namespace timbre {

inline constexpr int kOnnxOpset = 17;

// Translates a model from FoldForInference into ONNX nodes. The input is feats [B, T, features] or samples [B, T], and
// the output is embs [B, dimension] or frames [B, N, dimension].
void AddNetwork(const Model& model, OnnxGraph& onnx);

}  // namespace timbre
