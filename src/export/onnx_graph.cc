#include "export/onnx_graph.h"

namespace timbre {

namespace {

void Describe(onnx::ValueInfoProto& info, const std::string& name, const OnnxGraph::Axes& axes) {
  info.set_name(name);
  onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  for (const auto& axis : axes) {
    onnx::TensorShapeProto::Dimension& dimension = *type.mutable_shape()->add_dim();
    if (const auto* size = std::get_if<int64_t>(&axis)) {
      dimension.set_dim_value(*size);
    } else {
      dimension.set_dim_param(std::get<std::string>(axis));
    }
  }
}

void Set(onnx::AttributeProto& attribute, int64_t value) {
  attribute.set_type(onnx::AttributeProto::INT);
  attribute.set_i(value);
}

void Set(onnx::AttributeProto& attribute, float value) {
  attribute.set_type(onnx::AttributeProto::FLOAT);
  attribute.set_f(value);
}

void Set(onnx::AttributeProto& attribute, const std::string& value) {
  attribute.set_type(onnx::AttributeProto::STRING);
  attribute.set_s(value);
}

void Set(onnx::AttributeProto& attribute, const OnnxGraph::Integers& values) {
  attribute.set_type(onnx::AttributeProto::INTS);
  for (const int64_t value : values) attribute.add_ints(value);
}

}  // namespace

std::string OnnxGraph::Input(const std::string& name, const Axes& axes) {
  Describe(*graph_.add_input(), name, axes);
  return name;
}

void OnnxGraph::Output(const std::string& value, const std::string& name, const Axes& axes) {
  Add("Identity", {value});
  graph_.mutable_node()->rbegin()->set_output(0, name);
  Describe(*graph_.add_output(), name, axes);
}

std::string OnnxGraph::Add(const std::string& type, const std::vector<std::string>& inputs,
                           const Attributes& attributes) {
  onnx::NodeProto& node = *graph_.add_node();
  node.set_op_type(type);
  node.set_name(Unique(type));
  node.add_output(node.name());
  for (const std::string& input : inputs) node.add_input(input);
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    std::visit([&](const auto& alternative) { Set(attribute, alternative); }, value);
  }
  return node.name();
}

onnx::TensorProto& OnnxGraph::Constant(const std::string& name, const Integers& shape,
                                       onnx::TensorProto::DataType type) {
  onnx::TensorProto& tensor = *graph_.add_initializer();
  tensor.set_name(Unique(name));
  tensor.set_data_type(type);
  for (const int64_t size : shape) tensor.add_dims(size);
  return tensor;
}

std::string OnnxGraph::Floats(const std::string& name, const Integers& shape, const Vector& values) {
  onnx::TensorProto& tensor = Constant(name, shape, onnx::TensorProto::FLOAT);
  tensor.set_raw_data(values.data(), values.size() * sizeof(float));
  return tensor.name();
}

std::string OnnxGraph::IntegerConstant(const Integers& shape, const Integers& values) {
  onnx::TensorProto& tensor = Constant("constant", shape, onnx::TensorProto::INT64);
  for (const int64_t value : values) tensor.add_int64_data(value);
  return tensor.name();
}

}  // namespace timbre
