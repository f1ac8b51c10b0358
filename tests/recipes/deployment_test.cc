// Stage 6.
#include "base/format.h"
#include "support/recipe.h"
#include "support/samples.h"

namespace timbre {
namespace {

using testing::AllOf;

TEST_F(Recipe, Stage6SaysWhyTooFewSpeakersGiveNoDecisionsAndLeavesResultsAlone) {
  FirstRun("--stop-stage 5");
  const std::string results = Get("work/RESULTS");
  EXPECT_THAT(Log("--stage 6"),
              AllOf(HasSubstr("vox1-O  plda  EER"), HasSubstr("# no deploy.mdl"), HasSubstr("cannot support")));
  EXPECT_THAT(Get("work/exp/default/report/index.html"), HasSubstr("cannot support"));
  EXPECT_THAT(Fails("echo deploy.false-accept-rate = 0.01 >>tiny.conf;" + Command("--stage 6")),
              HasSubstr("cannot support"));
  EXPECT_EQ(Get("work/RESULTS"), results);
  EXPECT_FALSE(Exists("work/exp/default/deploy.mdl"));
}

TEST_F(Recipe, Stage6FailsOnNothingThatStage5Takes) {
  Ok("echo mean-utterances = 1 >>tiny.conf");
  FirstRun("--stop-stage 0");
  EXPECT_THAT(Log(""), HasSubstr("# no plda"));
  WriteWav("corpus/vox2/dev/aac/id00012/v-1/00001.wav", {Vector(19200), 16000});
  Ok("sed -i '/mean-utt/d; /valid-utt/d' tiny.conf; echo 'min-voiced-frames = 0\nextract.skip-bad = true' >>tiny.conf");
  EXPECT_THAT(Log(""), AllOf(HasSubstr("1 skipped"), HasSubstr("vox1-O  plda  EER")));
}

class ManySpeakers : public Recipe {
 protected:
  static std::string Run(const std::string& options) {
    return Ok(R"("$ROOT/egs/custom/run.sh" --work-dir work --nj 1 --corpus voices --config few.conf )" + options +
              " 2>&1");
  }

  static void Prepare(int speakers, int utterances, const std::string& config) {
    WriteVoices("voices", speakers, utterances);
    Ok("sed -i \"s| | $PWD/|\" voices/wav.scp");
    WriteFreshModel("start.mdl", std::string(kTinyNetwork) + " --set=normalization=none");
    Put("few.conf", "train.num-epochs = 1\ntrain.chunk-frames = 30\nmin-voiced-frames = 0\n" + config);
  }
};

TEST_F(ManySpeakers, TheModelIsFittedOnHeldOutSpeakersOrOwnsUp) {
  Prepare(18, 4,
          "test-speakers = 6\nextract.normalize-length = true\ndeploy.false-accept-rate = 0.2\ndeploy.lda-dim = 4\n");
  EXPECT_THAT(Run("--model start.mdl"),
              AllOf(HasSubstr("optimistic: deploy.mdl was fitted on the speakers that are scored"),
                    HasSubstr("default.start  test  unadapted"), HasSubstr("default.start  test  plda")));
  Ok("echo calibration-speakers = 6 >>few.conf");
  Run("");
  EXPECT_THAT(Get("work/exp/default/report/RESULTS"),
              AllOf(HasSubstr("fitted on data/egs/calibration"), HasSubstr("deploy  at threshold"),
                    Not(HasSubstr("optimistic: deploy"))));
  EXPECT_EQ(Ok("cat work/data/{test,egs/train,egs/calibration}/spk2utt | cut -d ' ' -f 1 | sort | uniq -u | wc -l"),
            "18\n");
  Ok("rm work/exp/default/deploy.mdl");
  EXPECT_THAT(Run("--stage 6"), AllOf(HasSubstr("deploy.mdl is missing"), HasSubstr("and on copies of it")));
  Ok("echo deploy.matched-audio = true >>few.conf");
  EXPECT_THAT(Run("--stage 6"), HasSubstr("holds only for audio just like that of data/egs/calibration"));
}

TEST_F(ManySpeakers, TheBetterOfTheGivenAndTheFineTunedNetworkIsDeployed) {
  Prepare(26, 6, "test-speakers = 10\ndeploy.false-accept-rate = 0.1\ntrain.batch-size = 16\n");
  const auto fingerprint = [](const std::string& model) {
    return Ok(
        Format("nnet-deploy --allow-same-names --matched-audio --false-accept-rate=0.1 {} work/data/test - | nnet-info "
               "- | grep fingerprint",
               model));
  };
  Ok("cp few.conf base.conf; sed -i 's/epochs = 1/epochs = 20/' few.conf; echo train.learning-rate = 0.01 >>few.conf");
  Run("--model start.mdl");
  EXPECT_THAT(
      Get("work/exp/default/report/index.html"),
      testing::ContainsRegex("The fine-tuned network is the one to deploy.*The threshold .*DET curves.*<audio "));
  EXPECT_EQ(Ok("nnet-info work/exp/default/deploy.mdl | grep fingerprint"), fingerprint("work/exp/default/final.mdl"));

  // So high a learning rate spoils the trained network.
  Ok("cp work/exp/default/deploy.mdl trained.mdl; cp base.conf few.conf; echo train.learning-rate = 3 >>few.conf");
  Run("--model trained.mdl --exp spoilt");
  EXPECT_THAT(Get("work/exp/spoilt/report/RESULTS"),
              AllOf(HasSubstr("the starting model is the one to deploy"), HasSubstr("fitted on data/egs/train"),
                    HasSubstr("spoilt.start  test  cosine"), HasSubstr("spoilt  test  cosine")));
  EXPECT_EQ(Ok("nnet-info work/exp/spoilt/deploy.mdl | grep fingerprint"), fingerprint("trained.mdl"));
}

TEST_F(ManySpeakers, AutoTakesAFifthWhateverTheDirectoryHeldBefore) {
  Prepare(77, 2, "test-speakers = 2\ncalibration-speakers = 0\n");
  Run("--model start.mdl --stop-stage 3");
  Ok("sed -i /calibration/d few.conf");
  Run("--model start.mdl --exp new --stop-stage 2");
  EXPECT_EQ(Ok("wc -l <work/data/egs/calibration/spk2utt"), "15\n");
}

}  // namespace
}  // namespace timbre
