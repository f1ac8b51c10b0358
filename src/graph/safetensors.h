#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/input.h"
#include "base/output.h"
#include "table/matrix.h"

namespace timbre {

// An array of floats in row-major order.
struct Tensor {
  std::vector<int64_t> shape;
  Vector values;

  bool operator==(const Tensor&) const = default;
};

using TensorMap = std::map<std::string, Tensor>;

struct SafetensorsHeader {
  struct Entry {
    std::string name;
    std::string type;
    std::vector<int64_t> shape;
    int64_t begin;  // In bytes after the header.
    int64_t end;
  };

  std::map<std::string, std::string> metadata;
  std::vector<Entry> entries;  // In the order of their data, which has no gaps.

  static bool IsNext(Input& input) { return input.Peek(9).size() == 9 && input.Peek(9).ends_with('{'); }
  // Throws unless shapes and sizes agree with one another, and with the size of a file.
  static SafetensorsHeader Read(Input& input);
};

// A safetensors file of 32-bit floats. The same content from the same tool always gives the same bytes.
// The file also holds a checksum and the name of the tool, which are no part of `metadata`.
struct Safetensors {
  std::map<std::string, std::string> metadata;
  TensorMap tensors;

  // Read and Write throw on NaN or infinity. Read also throws for damage, even in the tensors that it skips.
  static Safetensors Read(Input& input, std::string_view skipped_prefix = {});
  // Also throws, and writes nothing, if the header would be too long to be read back.
  void Write(const std::string& wxfilename, FileKind kind = {},
             Output::Readers readers = Output::Readers::kByUmask) const;

  // Compares metadata and tensors, since different releases and tools write the same content as different bytes.
  bool HasContentOf(const Safetensors& other) const { return metadata == other.metadata && tensors == other.tensors; }
};

// Recognises the safetensors files that this tool wrote. `what` is for messages: "a model".
FileKind OwnSafetensorsFile(const std::string& what);

std::string DescribeShape(const std::vector<int64_t>& shape);

}  // namespace timbre
