#include "arch/network_config.h"

#include "graph/graph_json.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Configs = Sandbox;

std::string ErrorIn(std::string_view text) {
  Put("config", text);
  return ErrorOf([] { NetworkConfig::Read("config")->BuildGraph(); });
}

TEST_F(Configs, GiveWeSpeakersSizes) {
  for (const auto& [name, parameters, dim] :
       {std::tuple("xvector", 4'610'524, 512), std::tuple("ecapa-c512", 6'190'720, 192),
        std::tuple("resnet34", 6'634'336, 256), std::tuple("campplus", 7'176'224, 512)}) {
    Put("config", NetworkConfig(name).Text());
    const Graph graph = NetworkConfig::Read("config")->BuildGraph();
    EXPECT_EQ(graph.NumTrainedValues(), parameters) << name;
    EXPECT_EQ(graph.PositionDim({}), dim) << name;
  }
}

TEST_F(Configs, ReadAsPeopleTypeThem) {
  Put("clean", "arch = resnet34\nembedding-dim = 8\nblocks = 1,2\n");
  Put("typed", "\xef\xbb\xbf# mine\r\nEmbedding_Dim\t=8 # small\r\n\r\nblocks = 1, 2\r\nARCH=ResNet34");
  EXPECT_EQ(GraphToJson(NetworkConfig::Read("typed")->BuildGraph()),
            GraphToJson(NetworkConfig::Read("clean")->BuildGraph()));
}

TEST_F(Configs, NameTheLineOfAMistake) {
  EXPECT_THAT(ErrorIn("arch = xvector\nchanels = 8\n"),
              HasSubstr("config:2: unknown option \"chanels\". The nearest is channels"));
  EXPECT_THAT(ErrorIn("arch = xvector\nchannels = 0\n"), HasSubstr("config:2: channels: it must be at least 1"));
  EXPECT_THAT(ErrorIn("arch = xvector\nchannels = 1\nchannels = 2\n"), HasSubstr("also set at config:2"));
  EXPECT_THAT(ErrorIn("arch = lstm\n"), HasSubstr("config:1: there is no architecture"));
  EXPECT_THAT(ErrorIn("arch = xvector\nversion = 2\n"), HasSubstr("config:2"));
}

}  // namespace
}  // namespace timbre
