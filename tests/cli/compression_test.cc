// Pruning, distillation and supernets.
#include <cmath>

#include "base/csv.h"
#include "graph/model_info.h"
#include "support/ranks.h"
#include "support/training.h"

namespace timbre {
namespace {

using testing::AllOf;
using Prune = Training;

TEST_F(Prune, RemovingNothingChangesNothing) {
  Ok(Train("", "a") + "; nnet-quantize a/final.mdl scp:train/wav.scp int8.mdl");
  Ok("nnet-prune --keep=1 --write-mask=ark:mask int8.mdl same.mdl; cmp <(nnet-import int8.mdl -) <(nnet-import "
     "same.mdl -)");
  Ok("nnet-prune --mask=ark:mask int8.mdl same.mdl; cmp <(nnet-import int8.mdl -) <(nnet-import same.mdl -)");
  EXPECT_THAT(Log("nnet-prune --keep=0.5 int8.mdl half.mdl"), HasSubstr("not calibrated for int8"));
}

TEST_F(Prune, AMaskReachesTheLayersThatAreTiedToItsOwn) {
  Put("mask", "conv1 [ 1 0 1 1 ]\r\n");
  Ok("nnet-prune --mask=ark:mask --write-mask=ark,t:all init.mdl a.mdl");
  EXPECT_THAT(ReadVectors("ark:all").at("layer1.0.conv2"), ElementsAre(1, 0, 1, 1));
  EXPECT_THAT(Ok("nnet-prune --list a.mdl"), AllOf(HasSubstr("3 conv1 layer1.0.conv2\n4 layer1.0.conv1\n"),
                                                   HasSubstr("16 seg_1 # kept whole for the embedding far")));
  Ok("nnet-prune --mask=ark:all init.mdl b.mdl; cmp a.mdl b.mdl");
  for (const auto& [mask, message] :
       {std::pair("conv9 [ 1 ]\n", "conv9"), std::pair("conv1 [ 1 0 ]\n", "has 4 channels"),
        std::pair("conv1 [ 1 2 1 1 ]\n", "only 0 and 1"), std::pair("conv1 [ 0 0 0 0 ]\n", "Keep one channel"),
        std::pair("conv1 [ 1 0 1 1 ]\nlayer1.0.conv2 [ 1 1 1 1 ]\n", "only together"),
        std::pair("seg_1 [ 0 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 ]\n", "kept whole")}) {
    Put("mask", mask);
    EXPECT_THAT(Fails("nnet-prune --mask=ark:mask init.mdl c.mdl"), HasSubstr(message));
  }
  EXPECT_THAT(Fails("nnet-prune init.mdl c.mdl", 2), HasSubstr("--keep"));
  EXPECT_FALSE(Exists("c.mdl"));
}

TEST_F(Prune, FitsABudgetAndTrainsOnWithItsHeads) {
  Ok("awk '{ print $1, \"ab\" }' train/utt2spk >train/text");
  const std::string options = "--ctc-weight=0.1 --chunk-frames=200 --max-steps=1";
  Ok(Train(options, "a"));
  const int64_t whole = MultiplyAddsPerSecond(Model::Read("init.mdl"));
  Ok(Format("nnet-prune --max-operations={} a/final.mdl half.mdl", whole / 2));
  const Model half = Model::Read("half.mdl");
  EXPECT_THAT(MultiplyAddsPerSecond(half), AllOf(testing::Le(whole / 2), testing::Gt(whole / 4)));
  EXPECT_EQ(half.tensors.at(HeadWeight(kCtcHead)).shape[1], half.tensors.at("seg_1.weight").shape[1] / 2 + 1);
  EXPECT_THAT(Log(Train(options, "b", "half.mdl train")), HasSubstr("with 12 of its classifier's rows"));
  EXPECT_THAT(Fails("nnet-prune --max-latency-ms=1e-6 init.mdl c.mdl"), HasSubstr("even the narrowest"));
}

class Distil : public Training {
 protected:
  void SetUp() override {
    Training::SetUp();
    Ok(Train("--num-epochs=10 --learning-rate=0.01", "teacher") + "; mkdir audio; cp train/wav.scp audio");
  }

  static double FirstLoss(const std::string& dir) {
    return std::stod(Ok(Format("awk -F, 'NR == 2 {{ print $5 }}' {}/log/train.csv", dir)));
  }

  // One step in which only the last layer may learn, so that the network is what it is in inference.
  static std::string Probe(const std::string& options, const std::string& dir, const std::string& student) {
    return Train(
        "--teacher=teacher/final.mdl --precision=fp32 --train-only=seg_1 --max-steps=1 --log-every=1steps " + options,
        dir, student + " audio");
  }
};

TEST_F(Distil, AStudentWithOtherFeaturesComesToGiveTheTeachersEmbeddingsFromUnlabelledAudio) {
  WriteFreshModel("student.mdl", Format("{} --set=num-mel-bins=20 --set=frame-shift=12.5", kTinyNetwork));
  Ok(Train("--teacher=teacher/final.mdl --num-epochs=60 --learning-rate=0.02 --keep-last=0", "a", "student.mdl audio"));
  Ok("for name in teacher/final a/final student; do nnet-extract-xvector $name.mdl scp:audio/wav.scp ark:$name.ark; "
     "done");
  EXPECT_LT(LowestCosine("ark:student.ark", "ark:teacher/final.ark"), 0.5);
  EXPECT_GT(LowestCosine("ark:a/final.ark", "ark:teacher/final.ark"), 0.8);
  EXPECT_EQ(Model::Read("a/final.mdl").NumClasses(), 0);
}

TEST_F(Distil, TheLossesFollowTheirFormulas) {
  Model model = Model::Read("teacher/final.mdl");
  for (const char* name : {"seg_1.weight", "seg_1.bias"}) {
    for (float& value : model.tensors.at(name).values) value *= 3;
  }
  model.Write("thrice.mdl");
  Ok(Probe("", "a", "thrice.mdl"));
  EXPECT_NEAR(FirstLoss("a"), (3 - 1) * (3 - 1), 1e-3);
  const std::string posteriors = "--embedding-weight=0 --posterior-weight=1 --temperature=2";
  Ok(Probe(posteriors, "b", "thrice.mdl"));
  EXPECT_NEAR(FirstLoss("b"), 0, 1e-3);

  // A teacher whose embedding is always its first class's row, beside a student who has no opinion.
  std::ranges::fill(model.tensors.at(kClassifierWeight).values, 0);
  model.Write("blank.mdl");
  std::ranges::fill(model.tensors.at("seg_1.weight").values, 0);
  std::ranges::copy(model.tensors.at("seg_1.bias").values, model.tensors.at(kClassifierWeight).values.begin());
  model.Write("teacher/final.mdl");
  Ok(Probe(posteriors + " --scale=4", "c", "blank.mdl"));
  const double sum = std::exp(2) + 11;
  EXPECT_NEAR(FirstLoss("c"), 2 * 2 * (2 * std::exp(2) / sum - std::log(sum) + std::log(12)), 1e-3);
}

TEST_F(Distil, GoesOnWithTheSameTeacherAlone) {
  const std::string all = "--teacher=teacher/final.mdl --label-weight=0.1 --posterior-weight=1 --valid-data=valid ";
  EXPECT_THAT(Log(Train(all, "whole")), AllOf(HasSubstr("accuracy"), HasSubstr("teacher-posteriors loss")));
  Ok(Train(all + "--max-steps=4", "parts") + "; cp teacher/final.mdl moved.mdl");
  EXPECT_THAT(Fails(Train("--teacher=teacher/epoch-9.mdl", "parts")), HasSubstr("the teacher's fingerprint"));
  Ok(Train("--teacher=moved.mdl", "parts") + "; cmp whole/final.mdl parts/final.mdl");

  WriteFreshModel("narrow.mdl", Format("{} --set=embedding-dim=8", kTinyNetwork));
  EXPECT_THAT(Fails(Train("--teacher=moved.mdl", "a", "narrow.mdl train")), HasSubstr("16 dimensions"));
  EXPECT_THAT(Fails(Train("--teacher=init.mdl --posterior-weight=1", "a")), HasSubstr("no posteriors"));
  EXPECT_THAT(Fails(Train(all, "a", "init.mdl audio")), HasSubstr("no utt2spk"));
  EXPECT_THAT(Fails(Train("--label-weight=0", "a"), 2), HasSubstr("need --teacher"));
}

class Supernet : public Training {
 protected:
  static void Write(const std::string& kind) {
    Put("super.config",
        "arch = efficientnet-b0\nstem-channels = 4\nchannels = 4,8\nstrides = 1,2\nkernels = 3,3\nexpansions = 1,1\n"
        "repeats = 1,1\nexpansion-choices = 2,0\nembedding-dim = 16\nnum-mel-bins = 24\npooled-channels = 8\nsupernet "
        "= " +
            kind);
    Ok("nnet-init super.config init.mdl");
  }

  // Of the tensors that training has changed, whether they are architecture weights.
  static std::set<bool> Changed(const std::string& before, const std::string& after) {
    const Model earlier = Model::Read(before);
    const Model later = Model::Read(after);
    std::set<bool> kinds;
    for (const ParameterSpec& spec : earlier.graph.Parameters()) {
      if (spec.trained && earlier.tensors.at(spec.name) != later.tensors.at(spec.name))
        kinds.insert(spec.name.ends_with("choice.weight"));
    }
    return kinds;
  }

  static void ExpectTheExportToTrain() {
    EXPECT_THAT(Ok("nnet-init plain.config fresh.mdl; nnet-info --layers fresh.mdl"), Not(HasSubstr("choice")));
    Ok(Train("--num-epochs=10 --learning-rate=0.01 --margin=0", "plain", "fresh.mdl train"));
    Ok("awk -F, 'NR == 2 { first = $5 } END { exit !($5 < 0.7 * first) }' plain/log/train.csv");
  }
};

TEST_F(Supernet, DartsTakesTurnsAndExportsItsLikeliestPath) {
  Write("darts");
  Ok(Train("--max-steps=1", "a") + "; cp a/final.mdl first.mdl;" + Train("--max-steps=2", "a"));
  EXPECT_THAT(Changed("init.mdl", "first.mdl"), ElementsAre(false));
  EXPECT_THAT(Changed("first.mdl", "a/final.mdl"), ElementsAre(true));
  Ok(Train("", "a") + ";" + Train("", "b") + "; cmp a/final.mdl b/final.mdl");

  Model model = Model::Read("a/final.mdl");
  model.tensors.at("block1.0.choice.weight").values = {0, 0, 40};
  model.tensors.at("block2.0.choice.weight").values = {0, 40, 1};
  model.Write("sure.mdl");
  EXPECT_THAT(Log("nnet-export-path super.config sure.mdl plain.config plain.mdl"), HasSubstr(" is skip k5e2:"));
  Ok("for name in sure plain; do nnet-extract-xvector --precision=fp32 $name.mdl scp:valid/wav.scp ark:$name.ark; "
     "done");
  EXPECT_GT(LowestCosine("ark:sure.ark", "ark:plain.ark"), 0.999999);
  ExpectTheExportToTrain();
  EXPECT_THAT(Log(Format("nnet-export-path --max-parameters={} super.config sure.mdl -",
                         Model::Read("plain.mdl").graph.NumParameters() - 1)),
              HasSubstr(" is skip skip:"));
}

TEST_F(Supernet, FairNasTrainsEveryBranchInOneStepAndRanksPathsOnValidation) {
  Write("fairnas");
  Ok(Train("--max-steps=1 --weight-decay=0", "a"));
  const Model trained = Model::Read("a/final.mdl");
  for (const auto& [name, tensor] : Model::Read("init.mdl").tensors)
    EXPECT_NE(trained.tensors.at(name), tensor) << name;
  EXPECT_THAT(Fails("nnet-export-path super.config a/final.mdl plain.config", 2), HasSubstr("--valid-data"));
  EXPECT_THAT(Log("nnet-export-path --valid-data=valid super.config a/final.mdl plain.config"),
              HasSubstr("the best of 9 paths"));
  ExpectTheExportToTrain();
  EXPECT_THAT(Fails("nnet-export-path plain.config a/final.mdl -"), HasSubstr("is no supernet"));
}

TEST_F(Supernet, TwoRanksTakeThePathsAndTheLessonsThatOneDoes) {
  if (!HasMpi()) GTEST_SKIP() << kNoMpi;
  Ok("mv init.mdl teacher.mdl");
  Write("fairnas");
  ExpectSameWeights(1e-5, [](std::string options) {
    options += "--sync-norm=true --max-steps=6 --teacher=teacher.mdl --label-weight=1";
    Ok(Train(options, "one") + ";" + OnRanks(2) + Train(options, "other"));
  });
}

}  // namespace
}  // namespace timbre
