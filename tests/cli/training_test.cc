#include "base/format.h"
#include "graph/model.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

class Training : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("train", 4, 6);
    WriteVoices("valid", 3, 3, 10);
    WriteFreshModel("init.mdl");
  }

  static std::string Train(const std::string& options, const std::string& dir) {
    return Format(
        "nnet-train --device=cpu --num-threads=1 --batch-size=8 --chunk-frames=60 --num-epochs=2 {} init.mdl train {}",
        options, dir);
  }
};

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

TEST_F(Training, AKilledRunResumesToTheSameBits) {
  const std::string options =
      "--num-threads=2 --valid-data=valid --chunks-per-utterance=4 --num-epochs=3 --checkpoint-every=1steps "
      "--log-every=1steps";
  Ok(Train(options, "whole"));
  for (const int rows : {4, 13, 20}) {
    Fails(Format("{} & until (($(cat broken/log/train.csv | wc -l) > {})) || ! kill -0 $!; do sleep 0.005; done; kill "
                 "-9 $!; wait $!",
                 Train(options, "broken"), rows),
          137);
  }
  EXPECT_THAT(Ok(Train(options, "broken") + " 2>&1"), HasSubstr("resuming"));
  Ok("cmp {whole,broken}/final.mdl; cmp {whole,broken}/best.mdl");
  EXPECT_EQ(Ok("cut -d, -f1-9 broken/log/train.csv"), Ok("cut -d, -f1-9 whole/log/train.csv"));
}

TEST_F(Training, AFinishedRunGoesOnWithMoreEpochsButNoOtherChange) {
  Ok(Train("", "exp"));
  EXPECT_THAT(Ok(Train("--num-epochs=4", "exp") + " 2>&1"),
              HasSubstr("12 steps instead of 6, so the learning rate goes from"));
  EXPECT_THAT(Fails(Train("--num-epochs=5 --margin=0.3", "exp")), HasSubstr("margin: 0.2 -> 0.3"));
  EXPECT_THAT(Fails(Train("--num-epochs=1", "exp")), HasSubstr("past --num-epochs=1"));
  EXPECT_THAT(Fails("sed -i 1d train/{wav.scp,utt2spk};" + Train("--num-epochs=5", "exp")), HasSubstr("have changed"));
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
