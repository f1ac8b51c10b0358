#include "graph/model.h"
#include "support/training.h"

namespace timbre {
namespace {

using testing::AllOf;

class Transfer : public Training {
 protected:
  void SetUp() override {
    Training::SetUp();
    Ok(Format("write-nnet-config {} nnet.config; nnet-init --seed=7 nnet.config other.mdl", kTinyNetwork));
  }

  // The first parts of the names of the tensors that are the same in two models.
  static std::set<std::string> Shared(const std::string& path, const std::string& other_path) {
    const TensorMap others = Model::Read(other_path).tensors;
    std::set<std::string> same;
    std::set<std::string> different;
    for (const auto& [name, tensor] : Model::Read(path).tensors) {
      const bool equal = others.contains(name) && others.at(name).values == tensor.values;
      (equal ? same : different).insert(name.substr(0, name.find('.')));
    }
    std::erase_if(same, [&](const std::string& part) { return different.contains(part); });
    return same;
  }

  static Vector RowOf(const std::string& path, const std::string& label) {
    const Model model = Model::Read(path);
    const Tensor& rows = model.tensors.at(kClassifierWeight);
    const int64_t row = std::ranges::find(model.labels, label) - model.labels.begin();
    EXPECT_LT(row, std::ssize(model.labels)) << label;
    return {&rows.values.at(row * rows.shape[1]), &rows.values.at(row * rows.shape[1]) + rows.shape[1]};
  }
};

TEST_F(Transfer, CopiesChosenPartsFromSeveralSourcesAndSaysWhich) {
  Ok(Train("", "a") + ";" + Train("", "b", "other.mdl valid"));
  EXPECT_THAT(
      Log("nnet-init --from=a/final.mdl --copy=backbone --skip=seg_1 --from=b/final.mdl '--copy=*2' --skip=layer1 "
          "nnet.config new.mdl"),
      AllOf(HasSubstr("skipped 3 tensors: classifier (1), seg_1 (2)"), HasSubstr("2 tensors are fresh: seg_1 (2)")));
  EXPECT_THAT(Shared("new.mdl", "a/final.mdl"), ElementsAre("bn1", "conv1", "layer1"));
  EXPECT_THAT(Shared("new.mdl", "b/final.mdl"), ElementsAre("layer2"));

  Ok("nnet-init --from=a/final.mdl --from=b/final.mdl --copy=classifier nnet.config both.mdl");
  EXPECT_EQ(RowOf("both.mdl", "s3"), RowOf("a/final.mdl", "s3"));
  EXPECT_EQ(RowOf("both.mdl", "s11"), RowOf("b/final.mdl", "s11"));
  Ok("nnet-init --from=a/final.mdl --from=b/final.mdl --skip=backbone nnet.config same.mdl; cmp both.mdl same.mdl");
}

TEST_F(Transfer, RenamesAndRefusesWhatDoesNotFit) {
  Ok("sed 's/^blocks = 1,1/blocks = 2,1/' nnet.config >deep.config");
  Ok("nnet-init --from=other.mdl --rename=layer1.0=layer1.1 deep.config deep.mdl");
  EXPECT_EQ(Model::Read("deep.mdl").tensors.at("layer1.1.conv1.weight").values,
            Model::Read("other.mdl").tensors.at("layer1.0.conv1.weight").values);
  Ok("sed 's/^embedding-dim = 16/embedding-dim = 8/' nnet.config >narrow.config");
  for (const auto& [options, message] :
       {std::pair("--from=gone.mdl nnet.config", "gone.mdl"),
        std::pair("--from=other.mdl --copy=layer9 nnet.config", "layer9"),
        std::pair("--from=other.mdl --rename=layer1=layer7 nnet.config", "no tensor \"layer7"),
        std::pair("--from=other.mdl narrow.config", "--skip leaves it out")})
    EXPECT_THAT(Fails(Format("nnet-init {} new.mdl", options)), HasSubstr(message));
  EXPECT_FALSE(Exists("new.mdl"));
}

TEST_F(Transfer, ACheckpointWinsOverTransferAndRowsFollowTheirNames) {
  EXPECT_THAT(Log(Train("", "a")), HasSubstr("starting from fresh weights"));
  Ok("sed -i 's/ s0$/ z/' train/utt2spk");
  EXPECT_THAT(Log(Train("--freeze=classifier --max-steps=2", "b", "a/final.mdl train")),
              HasSubstr("by transfer from the given model, with 9 of its classifier's rows"));
  EXPECT_THAT(Log(Train("", "b", "other.mdl train")), HasSubstr("the given model's weights are not used"));
  EXPECT_EQ(RowOf("b/final.mdl", "s1"), RowOf("a/final.mdl", "s1"));
  EXPECT_EQ(RowOf("b/final.mdl", "sp1.1-s3"), RowOf("a/final.mdl", "sp1.1-s3"));
}

TEST_F(Transfer, FrozenPartsKeepTheirWeightsAndStatistics) {
  Ok(Train("--freeze=layer1,bn1 --ema-decay=0.9 --lookahead-steps=2", "a") + ";" + Train("--train-only=layer2", "b"));
  EXPECT_THAT(Shared("a/final.mdl", "init.mdl"), ElementsAre("bn1", "layer1"));
  EXPECT_THAT(Shared("b/final.mdl", "init.mdl"), ElementsAre("bn1", "conv1", "layer1", "seg_1"));
  EXPECT_THAT(Shell(Train("--freeze=layer9", "c")).err, HasSubstr("layer9"));
  EXPECT_FALSE(Exists("c/final.mdl"));
}

}  // namespace
}  // namespace timbre
