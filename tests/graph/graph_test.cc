#include "arch/network_config.h"
#include "base/random.h"
#include "graph/builder.h"
#include "graph/graph_json.h"
#include "graph/weights.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Models = Sandbox;

Model SmallModel(uint64_t seed) {
  NetworkConfig config("xvector");
  for (const char* key : {"channels", "pooled-channels", "embedding-dim"}) config.Set({key, "4", {}});
  return config.BuildModel(seed);
}

TEST(Graph, LengthsFollowTheConvolutionFormulaThroughAnyChain) {
  Random random(1);
  const auto draw = [&](int low, int high) { return low + static_cast<int>(random.Below(high - low + 1)); };
  for (int chain = 0; chain < 200; ++chain) {
    Graph graph;
    Value x = graph.Add("", op::Input{.channels = 1}, {});
    const int64_t frames = draw(1000, 2000);
    int64_t length = frames;
    for (int layer = 0; layer < 4; ++layer) {
      const op::Conv conv{.channels = 1,
                          .kernel_time = draw(1, 5),
                          .stride_time = draw(1, 3),
                          .dilation_time = draw(1, 3),
                          .pad_time = draw(0, 3)};
      x = graph.Add(std::to_string(layer), conv, {x});
      length = (length + 2L * conv.pad_time - conv.dilation_time * (conv.kernel_time - 1L) - 1) / conv.stride_time + 1;
      ASSERT_EQ(graph.ShapeOf(x).time.Length(frames), length);
    }
  }
}

TEST(Graph, RefusesToAddValuesOfDifferentLengths) {
  Graph graph;
  const Builder net(graph);
  const Value x = net.Apply(op::Input{.channels = 2}, {});
  const Value shorter = net.Conv("conv", x, {.channels = 2, .kernel_time = 3});
  EXPECT_THAT(ErrorOf([&] { net.Add(x, shorter); }), HasSubstr("differ in length"));
}

TEST(Graph, RefusesWhatALaterVersionAdded) {
  std::string text = GraphToJson(SmallModel(0).graph);
  text.replace(text.find("groups"), 6, "future");
  EXPECT_THAT(ErrorOf([&] { GraphFromJson(text); }), HasSubstr("\"future\" of conv is unknown"));
}

TEST_F(Models, SurviveTheirFile) {
  Model model = SmallModel(1);
  SetLabels(model, {"a \"b\"", "caf\xc3\xa9", "latin\xe9"}, 0);
  model.Write("m");
  const Model read = Model::Read("m");
  EXPECT_EQ(DescribeMismatch(model, read), "");
  EXPECT_EQ(read.labels, model.labels);
  EXPECT_TRUE(read.tensors == model.tensors);
}

TEST_F(Models, CutAnywhereAreAnError) {
  SmallModel(1).Write("m");
  const std::string whole = Get("m");
  for (size_t size = 0; size < whole.size(); size += 97) {
    Put("cut", whole.substr(0, size));
    EXPECT_THAT(ErrorOf([] { Model::Read("cut"); }), HasSubstr("cut: ")) << size;
  }
}

TEST_F(Models, KeepClassifierRowsByName) {
  Model model = SmallModel(1);
  SetLabels(model, {"a", "b"}, 0);
  model.tensors[kClassifierWeight].values = {1, 1, 1, 1, 2, 3, 4, 5};
  EXPECT_EQ(SetLabels(model, {"b", "c", "d"}, 0), 1);
  EXPECT_THAT(std::span(model.tensors[kClassifierWeight].values).first(4), ElementsAre(2, 3, 4, 5));
}

TEST_F(Models, AverageTensorByTensor) {
  const Model a = SmallModel(1);
  Model b = SmallModel(2);
  a.Write("a");
  b.Write("b");
  for (const auto& [name, tensor] : AverageModels({"a", "b"}).tensors) {
    EXPECT_FLOAT_EQ(tensor.values[1], (a.tensors.at(name).values[1] + b.tensors.at(name).values[1]) / 2) << name;
  }
  SetLabels(b, {"x", "y"}, 0);
  b.Write("b");
  EXPECT_THAT(ErrorOf([] { AverageModels({"a", "b"}); }), HasSubstr("classes differ"));
}

}  // namespace
}  // namespace timbre
