// A user who reads, pastes and changes a recipe's commands.
#include "base/format.h"
#include "support/recipe.h"
#include "support/samples.h"

namespace timbre {
namespace {

using testing::AllOf;

// The names of the steps that a log shows to have run.
constexpr const char* kStepsRun = R"( 2>&1 | sed -nE 's/^run-step: ([a-z][^ ]*): .*/\1/p' | xargs)";

TEST_F(Recipe, AnEditedCopyRunsOnlyWhatTheEditTouches) {
  Ok("copy-recipe voxceleb mine; mine/run.sh --corpus corpus --config tiny.conf --nj 1 --stop-stage 5");
  const std::string rerun = std::string("mine/run.sh --stop-stage 5") + kStepsRun;
  EXPECT_EQ(Ok("sed -i 's/-- nnet-train/& --margin=0.3/' mine/run.sh;" + rerun),
            "default.train default.average default.extract-test default.sample default.extract-train default.mean "
            "default.cosine-vox1-O default.metrics-vox1-O default.score\n");
  EXPECT_EQ(Ok(rerun), "\n");
  EXPECT_EQ(Ok("echo '# A comment.' >>mine/local/prepare.sh;" + rerun), "corpus\n");

  Ok(R"(sed -i 's/stage 5 /stage 15 /; s/stage 6 /stage 16 /' mine/run.sh
        sed -n '/^if stage 9 /,/^fi/p' "$ROOT/docs/recipes.md" >>mine/run.sh)");
  EXPECT_THAT(Ok("mine/run.sh --help"), HasSubstr("  9  "));
  EXPECT_EQ(Ok(std::string("mine/run.sh --stage 9 --stop-stage 15") + kStepsRun), "default.labels\n");
  EXPECT_THAT(Fails("mine/run.sh --stage 5", 2), HasSubstr("there is no stage 5"));
}

TEST_F(Recipe, TheLinesOfADryRunGiveItsScores) {
  const std::string options = "--corpus corpus --config tiny.conf --nj 1 --stop-stage 5 ";
  Put("all.sh", Ok(Command(options + "--dry-run")));
  EXPECT_FALSE(Exists("work"));
  FirstRun("--stop-stage 2");
  const std::string listing = "find work -printf '%p %T@\\n'";
  const std::string before = Ok(listing);
  Put("lines.sh", Ok(Command(options + "--stage 3 --exp other --dry-run")));
  EXPECT_EQ(Ok(listing), before);
  EXPECT_THAT(Get("all.sh"),
              AllOf(HasSubstr("\ncompute-features "), HasSubstr("\nnnet-train "), HasSubstr("\nscore-cosine ")));
  Log("--stop-stage 5");
  Ok("cd work; bash -e ../lines.sh; diff -r exp/{default,other}/scores");
  EXPECT_EQ(Ok(Command("--stop-stage 5 --dry-run | grep -c . ")), "1\n");
  Put("lines.sh", Ok("echo train.margin = 0.3 >>tiny.conf;" + Command("--stop-stage 5 --dry-run")));
  Ok("cd work; bash -e ../lines.sh; diff -r exp/{default.old-1,other}/scores; ! diff -r exp/{default,other}/scores");
}

TEST_F(Recipe, HowTrainingIsWatchedMayChange) {
  Ok("echo train.max-steps = 5 >>tiny.conf; sed -i /average-last/d tiny.conf");
  FirstRun("--stop-stage 3");
  Ok("sed -i /max-steps/d tiny.conf; printf '%s\\n' train.{valid-every=2epochs,patience=50,top-k=2} average-best=1 "
     ">>tiny.conf");
  EXPECT_THAT(Log("--stop-stage 4"), AllOf(HasSubstr("after step 5"), Not(HasSubstr("exp/default aside"))));
  EXPECT_THAT(Ok("rm work/exp/default/*.ckpt;" + Command("--stop-stage 4") + kStepsRun), "\n");
  Ok("find corpus -exec touch {} +; sort -r -o work/data/train/wav.scp{,}");
  EXPECT_THAT(Log("--stop-stage 4"), Not(testing::AnyOf(HasSubstr("aside"), HasSubstr("epoch 1 of"))));
}

TEST_F(Recipe, AStaleExperimentKeepsTheNetworkThatItWasTrainedFrom) {
  FirstRun("--stop-stage 3");
  const std::string first = Ok("cat work/exp/default/{nnet.config,init.mdl}");
  Ok("sed -i 's/channels = 4/channels = 5/' tiny.conf");
  Log("--stop-stage 3");
  EXPECT_TRUE(Ok("cat work/exp/default.old-1/{nnet.config,init.mdl}") == first);
  EXPECT_EQ(Ok(Command("--stop-stage 3") + kStepsRun), "\n");
}

TEST_F(Recipe, TrainingFollowsTheContentOfSoundsAndOfTheGivenModel) {
  Ok("mkdir noise; grep -v '^net\\|^arch' tiny.conf >few.conf; echo train.noise = $PWD/noise >>few.conf");
  WriteWav("noise/a.wav", Tone(100, 1));
  WriteFreshModel("start.mdl");
  FirstRun("--config few.conf --model start.mdl --stop-stage 3");
  EXPECT_THAT(Ok("touch noise/a.wav start.mdl;" + Command("--stop-stage 3 2>&1")), Not(HasSubstr("aside")));
  WriteWav("noise/a.wav", Tone(200, 1));
  EXPECT_THAT(Log("--stop-stage 3"), HasSubstr("aside as exp/default.old-1"));
  Ok("rm start.mdl");
  WriteFreshModel("start.mdl", std::string(kTinyNetwork) + " --set=channels=5");
  EXPECT_THAT(Log("--stop-stage 3"), HasSubstr("aside as exp/default.old-2"));
}

// Of its two experiments one is finished, and one was killed in its training.
TEST_F(Recipe, AWorkDirectoryOfTheFirstReleaseGoesOn) {
  Ok(R"(tar -xf "$ROOT/tests/stored/work-dir.tar.gz"; mv corpus work; find work/corpus -exec touch -d 2000-01-01 {} +
        cp -r work/exp/default before; cp work/RESULTS results)");
  EXPECT_THAT(Log("--exp default"),
              AllOf(HasSubstr("resuming"), Not(HasSubstr("epoch 1 of")), Not(HasSubstr("default aside"))));
  Ok("for file in before/*.{mdl,ckpt}; do [[ $file == */init.mdl ]] || cmp $file work/exp/default/${file#*/}; done");
  EXPECT_THAT(Get("work/RESULTS"), HasSubstr("exp/default/average.mdl  vox1-O  cosine  EER"));
  EXPECT_EQ(Get("work/RESULTS.old"), Get("results"));
  EXPECT_THAT(Log("--exp killed --stop-stage 3"),
              AllOf(HasSubstr("resuming"), Not(HasSubstr("epoch 1 of")), HasSubstr("epoch 20 of 20")));

  Ok(R"(mv work/corpus .; rm -r work; tar -xf "$ROOT/tests/stored/work-dir.tar.gz"; mv corpus work
        cd work/corpus/vox2/dev/aac/id00012; cp v-1/00001.wav v-0)");
  EXPECT_THAT(Log("--exp default --stop-stage 3"), HasSubstr("default aside"));
}

TEST_F(Recipe, AveragingNeverLowersTheNumberOfKeptModels) {
  FirstRun("--stop-stage 3");
  EXPECT_TRUE(Exists("work/exp/default/epoch-1.mdl"));
  EXPECT_THAT(Ok("sed -i 's/last = 2/last = 12/' tiny.conf;" + Command("--dry-run")), HasSubstr("--keep-last=12 "));
}

TEST_F(Recipe, AConfigThatTwoOthersIncludeIsReadOnce) {
  Ok(R"(mv tiny.conf base.conf; printf 'include = base.conf\ntrain.num-epochs = 1\n' >a.conf; echo include = base.conf >b.conf
        printf 'include = %s.conf\n' a b >tiny.conf)");
  EXPECT_THAT(FirstRun("--dry-run"), HasSubstr("--num-epochs=1 "));
}

}  // namespace
}  // namespace timbre
