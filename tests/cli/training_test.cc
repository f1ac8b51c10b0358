#include "support/training.h"

#include "graph/model.h"

namespace timbre {
namespace {

TEST_F(Training, LearnsWithEachLossOptimiserAndPrecision) {
  for (const char* options :
       {"--precision=fp32", "--precision=bf16", "--optimizer=sgd --learning-rate=0.02 --loss=softmax"}) {
    Ok("rm -rf exp;" +
       Train(Format("--num-epochs=5 --chunks-per-utterance=8 --speed-factors=1 --learning-rate=0.01 {}", options),
             "exp"));
    EXPECT_GT(std::stod(Ok("tail -n 1 exp/log/train.csv | cut -d, -f6")), 0.85) << options << ": chance is 0.25";
  }
}

TEST_F(Training, LabelsTheClassifierAndKeepsTheBestAndLastEpochs) {
  Ok(Train("--valid-data=valid --num-epochs=3 --keep-last=2 --keep-best=0", "exp"));
  EXPECT_THAT(Model::Read("exp/final.mdl").labels,
              testing::AllOf(testing::SizeIs(12), testing::IsSupersetOf({"s0", "sp0.9-s3", "sp1.1-s1"})));
  EXPECT_EQ(
      Ok("ls exp | xargs"),
      "best.list best.mdl checkpoint.ckpt epoch-2.mdl epoch-3.mdl final.mdl last.list log previous.ckpt train.conf\n");
  Ok("cmp exp/epoch-3.mdl exp/final.mdl");
}

TEST_F(Training, TheSeedChangesTheModelAndLoaderThreadsDoNot) {
  Ok(Train("--num-loader-threads=1", "one") + ";" + Train("--num-loader-threads=3", "three") + ";" +
     Train("--seed=1", "other"));
  Ok("cmp one/final.mdl three/final.mdl");
  Fails("cmp one/final.mdl other/final.mdl");
}

TEST_F(Training, TakesStoredFeaturesButCannotChangeTheirSpeed) {
  Ok("compute-features --model=init.mdl --write-config=train/feats.conf scp:train/wav.scp "
     "ark,scp:f.ark,train/feats.scp; rm train/wav.scp");
  Ok(Train("", "exp"));
  EXPECT_EQ(Model::Read("exp/final.mdl").NumClasses(), 4);
  EXPECT_THAT(Fails(Train("--speed-factors=0.9,1", "other")), HasSubstr("speed cannot be changed"));
}

TEST_F(Training, SurvivesSilenceAndNamesBadAudio) {
  WriteWav("train/s0-0.wav", {Vector(32000), 16000});
  Ok(Train("", "exp"));
  Put("train/s1-1.wav", "not audio at all");
  EXPECT_THAT(Fails(Train("", "other")), HasSubstr("utterance \"s1-1\""));
  EXPECT_FALSE(Exists("other/final.mdl"));
}

TEST_F(Training, DivergenceIsAnErrorAndLeavesNoModel) {
  EXPECT_THAT(Fails(Train("--optimizer=sgd --learning-rate=1e30", "exp")),
              testing::AnyOf(HasSubstr("not finite"), HasSubstr("NaN")));
  EXPECT_FALSE(Exists("exp/final.mdl"));
}

TEST_F(Training, ASecondRunInOneDirectoryIsRefused) {
  EXPECT_THAT(Fails("mkdir exp; flock exp/.lock " + Train("", "exp")), HasSubstr("another nnet-train is writing"));
}

}  // namespace
}  // namespace timbre
