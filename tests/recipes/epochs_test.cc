// utils/steps/extract_epochs.sh
#include "support/training.h"

namespace timbre {
namespace {

using testing::AllOf;

class Epochs : public Training {
 protected:
  void SetUp() override {
    Training::SetUp();
    WriteFreshModel("init.mdl", "--arch=xvector --set=channels=8 --set=pooled-channels=8 --set=embedding-dim=8");
  }

  static std::string Step(const std::string& arguments) {
    return R"("$ROOT"/utils/steps/extract_epochs.sh )" + arguments;
  }
};

TEST_F(Epochs, ExtractsEachCombinationOnceAsTheToolDoes) {
  Ok(Train("", "'my, exp'"));
  const std::string step = Step("--positions far,near --epochs=1,final --nj 4 'my, exp' train valid/");
  Ok(step);
  EXPECT_EQ(Ok("ls my*/*_epoch_*/*/xvector.scp | wc -l"), "8\n");
  const std::string wanted = Ok("nnet-extract-xvector --position=near my*/epoch-1.mdl scp:valid/wav.scp ark:-");
  EXPECT_EQ(Get("my, exp/near_epoch_1/valid/xvector.ark"), wanted);
  EXPECT_THAT(Log(step), Not(HasSubstr("nnet-extract-xvector")));

  Ok("mv 'my, exp' exp; rm exp/epoch-1.mdl");
  EXPECT_THAT(Log(Step("--positions near --epochs 1 exp valid")), HasSubstr("up to date"));
  EXPECT_EQ(Ok("cd /; copy-vector scp:$OLDPWD/exp/near_epoch_1/valid/xvector.scp ark:-"), wanted);
  EXPECT_THAT(Fails("rm -r exp/.extracted;" + Step("--epochs 1 --wait 100 exp valid")),
              HasSubstr("training has removed"));
}

TEST_F(Epochs, RedoesWhatAnotherModelOrOtherAudioMadeStale) {
  Ok("mkdir exp; cp init.mdl exp/final.mdl");
  Ok(Step("--nj 20 exp valid"));
  Ok("touch -d yesterday $(awk '{ print $2; exit }' valid/wav.scp)");
  EXPECT_THAT(Log(Step("exp valid")), HasSubstr(".wav changed"));
  Ok("rm exp/final.mdl;" + Train("", "exp"));
  EXPECT_THAT(Log(Step("exp valid")), HasSubstr("final.mdl changed"));
}

TEST_F(Epochs, FollowsATrainingAndGivesUpInTime) {
  const std::string log = Ok(Step("--epochs 1,2,final --wait 100 exp valid >log 2>&1 & "
                                  "until grep -q waiting log; do sleep 0.05; done;") +
                             Train("", "exp") + "; wait $! && ls exp/*/valid/xvector.scp");
  EXPECT_THAT(log, AllOf(HasSubstr("near_affine_epoch_1/"), HasSubstr("near_affine_epoch_2/"),
                         HasSubstr("near_affine_epoch_final/")));
  EXPECT_THAT(Fails(Step("--epochs 3 --wait 1 exp valid")), HasSubstr("epoch-3.mdl after 1 s"));
}

TEST_F(Epochs, KeepsAModelThatTrainingRemovesBeforeItsTurn) {
  Ok("mkdir exp; cp init.mdl exp/epoch-1.mdl");
  Ok(Step("--epochs final,1 --wait 100 exp valid &") +
     "until [[ -f exp/.extracted/epoch-1.mdl ]] || ! kill -0 $!; do sleep 0.05; done;"
     "mv exp/epoch-1.mdl exp/final.mdl; wait $!");
  EXPECT_EQ(ReadVectors("scp:exp/near_affine_epoch_1/valid/xvector.scp").size(), 9);
}

TEST_F(Epochs, FollowsTheFilesOfCommandsAndSegments) {
  Ok("mkdir exp; cp init.mdl exp/final.mdl; sed -i 's/ \\(.*\\)/ cat \\1 |/' valid/wav.scp");
  Ok("awk '{ print $1, $1, 0.1, 0.7 }' valid/wav.scp >valid/segments");
  Ok(Step("--positions far exp valid"));
  Ok("cp $(awk 'NR == 1 || NR == 9 { print $3 }' valid/wav.scp)");
  EXPECT_THAT(Log(Step("--positions far exp valid")), HasSubstr(".wav changed"));
  EXPECT_EQ(Get("exp/far_epoch_final/valid/xvector.ark"),
            Ok("nnet-extract-xvector --position=far --segments=valid/segments init.mdl scp:valid/wav.scp ark:-"));
}

TEST_F(Epochs, KeepsFinishedWorkWhenABadFileIsSkippedOrCorrected) {
  Ok("mkdir exp; cp init.mdl exp/final.mdl; cp -r valid right; sed -i '4s/ .*/ absent.wav/' valid/wav.scp");
  const std::string step = Step("--nj 2 --positions far exp valid");
  const std::string logs = "; cat exp/log/*.2.log exp/log/*.1.log";
  Fails(step);
  EXPECT_THAT(Log(step + " -- --skip-bad=true"), HasSubstr("absent.wav"));
  EXPECT_EQ(ReadVectors("scp:exp/far_epoch_final/valid/xvector.scp").size(), 8);
  Fails(step);
  EXPECT_THAT(Ok("cp right/wav.scp valid;" + step + logs), HasSubstr("going on after the 3 items"));
  EXPECT_EQ(Get("exp/far_epoch_final/valid/xvector.ark"),
            Ok("nnet-extract-xvector --position=far init.mdl scp:valid/wav.scp ark:-"));
}

TEST_F(Epochs, AFailedJobFailsTheStepAndShowsWhy) {
  Ok("mkdir exp; cp init.mdl exp/final.mdl");
  EXPECT_THAT(Fails(Step("--positions middle exp valid")), AllOf(HasSubstr("It has"), HasSubstr("its log is")));
  EXPECT_FALSE(Exists("exp/middle_epoch_final/valid/xvector.scp"));
  EXPECT_THAT(Fails(Step("exp valid ./valid"), 2), HasSubstr("two data directories are called valid"));
  EXPECT_THAT(Fails(Step("exp absent")), HasSubstr("not a data directory"));
}

}  // namespace
}  // namespace timbre
