#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/input.h"
#include "table/matrix.h"

namespace timbre {

// Row-major.
struct Tensor {
  std::vector<int64_t> shape;
  Vector values;

  bool operator==(const Tensor&) const = default;
};

using TensorMap = std::map<std::string, Tensor>;

// A safetensors file of 32-bit floats. The same content always gives the same bytes.
struct Safetensors {
  std::map<std::string, std::string> metadata;
  TensorMap tensors;

  // Both throw on NaN or infinity.
  static Safetensors Read(Input& input);
  void Write(const std::string& wxfilename) const;
};

std::string DescribeShape(const std::vector<int64_t>& shape);

}  // namespace timbre
