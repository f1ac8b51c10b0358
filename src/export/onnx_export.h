#pragma once

#include <string>

#include "graph/model.h"

namespace timbre {

struct OnnxOptions {
  std::string position;
  std::string language = "unknown";

  void Register(Options& options);
};

// Writes the folded network as ONNX, from normalised features to one position, with the metadata for sherpa-onnx.
void ExportOnnx(const Model& model, const OnnxOptions& options, const std::string& wxfilename);

}  // namespace timbre
