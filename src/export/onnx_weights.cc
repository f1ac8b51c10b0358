// Reads the weights of an ONNX file that PyTorch exported, under the names and in the layouts that PyTorch had.
#include <onnx/onnx_pb.h>

#include "convert/import/foreign_weights.h"
#include "export/onnx_network.h"

namespace timbre {

namespace {

void PutTensor(ForeignWeights& weights, const std::string& name, const Tensor& tensor) {
  weights.tensors[name] = {tensor.shape, [values = tensor.values] { return values; }};
}

Tensor TakeTensor(TensorMap& tensors, const std::string& name, size_t axes) {
  auto found = tensors.extract(name);
  if (!found || found.mapped().shape.size() != axes) throw Error("it has no weight {} of {} axes", Quote(name), axes);
  return std::move(found.mapped());
}

// ONNX holds both directions in one tensor, and both biases in one row.
void TakeLstm(const onnx::NodeProto& node, int layer, TensorMap& tensors, ForeignWeights& weights) {
  if (node.input_size() < 4) throw Error("its LSTM has no bias");
  const Tensor input = TakeTensor(tensors, node.input(1), 3);
  const Tensor hidden = TakeTensor(tensors, node.input(2), 3);
  const Tensor bias = TakeTensor(tensors, node.input(3), 2);
  const int64_t rows = input.shape[1];
  if (input.shape[0] != 2 || rows % 4 != 0 || hidden.shape != std::vector<int64_t>{2, rows, rows / 4} ||
      bias.shape != std::vector<int64_t>{2, 2 * rows})
    throw Error("its LSTM is not bidirectional, or its weights do not fit together");
  const auto put = [&](const char* name, int64_t direction, const Tensor& all, int64_t part, int64_t columns) {
    const std::span values = std::span(all.values).subspan(part * rows * columns, rows * columns);
    PutTensor(weights, Format("lstm.{}_l{}{}", name, layer, direction == 1 ? "_reverse" : ""),
              {{rows, columns}, ReorderGates(values, kOnnxToTorchGates)});
  };
  for (const int64_t direction : {0, 1}) {
    put("weight_ih", direction, input, direction, input.shape[2]);
    put("weight_hh", direction, hidden, direction, hidden.shape[2]);
    put("bias_ih", direction, bias, 2 * direction, 1);
    put("bias_hh", direction, bias, 2 * direction + 1, 1);
  }
}

// The node of the layer "linear.0" is named "/linear.0/MatMul", and its weight is transposed.
void TakeLinear(const onnx::NodeProto& node, TensorMap& tensors, ForeignWeights& weights) {
  const Tensor stored = TakeTensor(tensors, node.input(1), 2);
  Tensor weight{{stored.shape[1], stored.shape[0]}, stored.values};
  for (int64_t i = 0; i < std::ssize(stored.values); ++i)
    weight.values[i % stored.shape[1] * stored.shape[0] + i / stored.shape[1]] = stored.values[i];
  const std::vector<std::string_view> path = Split(node.name(), "/");
  PutTensor(weights, Format("{}.weight", path.empty() ? "" : path[0]), weight);
}

}  // namespace

void TimbreReadOnnxWeights(const std::string& bytes, ForeignWeights& weights) {
  onnx::ModelProto file;
  if (!file.ParseFromString(bytes)) throw Error("it is damaged, or no ONNX file. Copy it again");
  TensorMap tensors;
  for (const onnx::TensorProto& stored : file.graph().initializer()) {
    if (stored.data_type() != onnx::TensorProto::FLOAT) continue;
    Tensor tensor{{stored.dims().begin(), stored.dims().end()}, ToFloats("F32", stored.raw_data())};
    double count = 1;
    for (const int64_t size : tensor.shape) count *= size > 0 ? static_cast<double>(size) : NAN;
    if (count != static_cast<double>(tensor.values.size()))
      throw Error("its tensor {} does not fit its shape", Quote(stored.name()));
    tensors[stored.name()] = std::move(tensor);
  }
  for (int layer = 0; const onnx::NodeProto& node : file.graph().node()) {
    if (node.op_type() == "LSTM") TakeLstm(node, layer++, tensors, weights);
    if (node.op_type() == "MatMul" && node.input_size() == 2 && tensors.contains(node.input(1)))
      TakeLinear(node, tensors, weights);
  }
  for (const auto& [name, tensor] : tensors) PutTensor(weights, name, tensor);
}

}  // namespace timbre
