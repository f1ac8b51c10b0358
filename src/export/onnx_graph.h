#pragma once

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "table/matrix.h"

namespace timbre {

// Appends nodes and constants to an ONNX graph. A function that makes a value returns the value's name.
class OnnxGraph {
 public:
  using Integers = std::vector<int64_t>;
  using Attributes = std::map<std::string, std::variant<int64_t, float, std::string, Integers>>;

  explicit OnnxGraph(onnx::GraphProto& graph) : graph_(graph) {}

  // Each axis is a fixed size, or the name of a dynamic axis.
  using Axes = std::vector<std::variant<int64_t, std::string>>;
  std::string Input(const std::string& name, const Axes& axes);
  void Output(const std::string& value, const std::string& name, const Axes& axes);

  std::string Add(const std::string& type, const std::vector<std::string>& inputs, const Attributes& attributes = {});
  std::string Floats(const std::string& name, const Integers& shape, const Vector& values);
  std::string Float(double value) { return Floats("constant", {}, {static_cast<float>(value)}); }
  std::string List(const Integers& values) { return IntegerConstant({std::ssize(values)}, values); }
  std::string Integer(int64_t value) { return IntegerConstant({}, {value}); }

 private:
  std::string IntegerConstant(const Integers& shape, const Integers& values);
  onnx::TensorProto& Constant(const std::string& name, const Integers& shape, onnx::TensorProto::DataType type);
  std::string Unique(const std::string& name) { return name + "_" + std::to_string(count_++); }

  onnx::GraphProto& graph_;
  int64_t count_ = 0;
};

}  // namespace timbre
