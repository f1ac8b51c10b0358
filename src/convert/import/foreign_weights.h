// The tensors of another toolkit's file. Their names and shapes are known before any values are read.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "graph/safetensors.h"

namespace timbre {

struct ForeignTensor {
  std::vector<int64_t> shape;
  std::function<Vector()> read;
};

struct ForeignWeights {
  std::map<std::string, ForeignTensor> tensors;
  Settings hyper_parameters;      // The plain values that PyTorch Lightning saves beside them.
  bool is_from_pyannote = false;  // Whether the file has that toolkit's record.
  int64_t file_bytes = 0;

  // From PyTorch's zip format or safetensors, without the "module." of a model that was trained in parallel.
  static ForeignWeights Read(const std::string& path);

  bool Has(const std::string& name) const { return tensors.contains(name); }
  // Throws if there is no such tensor or axis.
  int64_t Size(const std::string& name, size_t axis) const;
  // How many of `prefix`0`suffix`, `prefix`1`suffix`... there are.
  int Count(const std::string& prefix, const std::string& suffix) const;
  // Returns how many tensors had the prefix.
  size_t Drop(const std::string& prefix);
  // Gives each tensor the name that `new_name` returns.
  void Rename(const std::function<std::string(const std::string&)>& new_name);
  void StripPrefix(const std::string& prefix);
};

// What a clone of a model's repository holds in place of its weights, without Git LFS.
inline bool IsLfsPointer(Input& input) { return input.Peek(23) == "version https://git-lfs"; }

// Bytes of a value of safetensors' type F16, BF16, F32 or F64. Throws for any other.
size_t RealSize(std::string_view type);
Vector ToFloats(std::string_view type, std::string_view bytes);

}  // namespace timbre
