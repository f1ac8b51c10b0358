// What utils/ does for every recipe.
#include "support/recipe.h"
#include "support/samples.h"

namespace timbre {
namespace {

using testing::AllOf;

TEST_F(Recipe, GoesOnFromAnyStageWithWhatItRemembers) {
  EXPECT_THAT(FirstRun("--stage 3 --stop-stage 3"),
              AllOf(testing::ContainsRegex("the config is [^ ]*/tiny.conf\n"), HasSubstr("corpus: it has not run yet"),
                    HasSubstr("\n  nnet-train --seed=0")));
  EXPECT_FALSE(Exists("work/RESULTS"));
  EXPECT_THAT(Log("--stage 3"), AllOf(HasSubstr("default.train is up to date"), Not(HasSubstr("stage 0")),
                                      HasSubstr("vox1-O  cosine  EER")));
  EXPECT_THAT(Log(""), Not(HasSubstr("LOG:")));
  Ok("rm -r work/exp/default/xvectors");
  EXPECT_THAT(Log("--stage=5"), AllOf(HasSubstr("extract-test: exp/default/xvectors/test/xvector.ark is missing"),
                                      Not(HasSubstr("nnet-train"))));
}

TEST_F(Recipe, RedoesStaleWorkAndSetsTheModelAside) {
  FirstRun();
  const std::string model = Get("work/exp/default/final.mdl");
  Ok("echo train.margin = 0.3 >>tiny.conf");
  EXPECT_THAT(Log("--stage 4"), HasSubstr("stale: --margin=0.3 is new"));
  EXPECT_TRUE(Get("work/exp/default.old-1/final.mdl") == model);
  EXPECT_FALSE(Get("work/exp/default/final.mdl") == model);
  EXPECT_THAT(Get("work/exp/default.old-1/xvectors/test/xvector.scp"), HasSubstr("/default.old-1/"));

  Ok("rm corpus/vox2/dev/aac/id00011/v-0/00001.wav");
  EXPECT_THAT(Log("--stop-stage 3"), AllOf(HasSubstr("/corpus changed"), HasSubstr("aside as exp/default.old-2")));
  EXPECT_FALSE(Exists("work/RESULTS"));
  EXPECT_THAT(Log("--stage 3 --stop-stage 3 --force"),
              AllOf(HasSubstr("aside as exp/default.old-3"), Not(HasSubstr("split-training-data"))));
}

TEST_F(Recipe, MoreEpochsGoOnFromTheCheckpoint) {
  FirstRun();
  Ok("sed -i 's/num-epochs = 3/num-epochs = 4/' tiny.conf");
  EXPECT_THAT(Log("--stage 3"), AllOf(HasSubstr("--num-epochs=3 is now --num-epochs=4"), HasSubstr("resuming"),
                                      HasSubstr("taking exp/default/epoch-4.mdl, exp/default/epoch-3.mdl"),
                                      HasSubstr("aside as exp/default/final.mdl.old-1")));
}

TEST_F(Recipe, KeepsExperimentsSideBySide) {
  FirstRun();
  Ok("cat tiny.conf - <<<'egs = features' >stored.conf");
  EXPECT_THAT(Log("--exp stored --config stored.conf"), HasSubstr("from stored features"));
  EXPECT_THAT(Get("work/RESULTS"), AllOf(HasSubstr("exp/default/"), HasSubstr("exp/stored/")));
  EXPECT_THAT(Log("--exp default"), Not(HasSubstr("nnet-train")));
  Ok("sed -i 1d work/data/trials/vox1-O");
  EXPECT_THAT(Log(""), AllOf(HasSubstr("exp/default/average.mdl  vox1-O"), Not(HasSubstr("exp/stored/"))));
}

TEST_F(Recipe, KeepsAHandEditOfTheDataAndFollowsIt) {
  FirstRun("--stop-stage 2");
  Ok("sed -i /^id00011/d work/data/train/utt2spk");
  EXPECT_THAT(Log("--stop-stage 3"), AllOf(HasSubstr("egs: stale"), HasSubstr("of 3 speakers")));
}

TEST_F(Recipe, KeepsEditsAndTheModelWhileTheAudioIsTheSame) {
  FirstRun("--stop-stage 0");
  Ok(R"(cd work/data; sed -i '/^id00011/d; s/$/\r/; 5s/^/\xef\xbb\xbf/' train/utt2spk; head -n 9 trials/vox1-O >trials/mine)");
  EXPECT_THAT(Log(""), AllOf(HasSubstr("kept 12 of 12"), HasSubstr("mine  cosine")));
  Ok("cp -r corpus copy; touch copy/notes.txt; rm -r corpus work/data/train/spk2utt; echo skip-bad = true >>tiny.conf");
  EXPECT_THAT(Log("--corpus copy"),
              AllOf(Not(HasSubstr("epoch 1 of")), HasSubstr("mine  cosine"), Not(HasSubstr("aside"))));
  Ok("cd copy/vox2/dev/aac/id00012; cp v-1/00001.wav v-0");
  EXPECT_THAT(Log("--stage 5"), HasSubstr("default.train: stale: data/egs/train/audio.checksum changed"));
}

TEST_F(Recipe, RefusesToTrainOnATestSpeaker) {
  FirstRun("--stop-stage 0");
  EXPECT_THAT(Fails("sed -i 's/ id00011/ id10270/' work/data/train/utt2spk;" + Command("")),
              HasSubstr("\"id10270\" is in both"));
}

TEST_F(Recipe, AFailedAttemptLosesNoTraining) {
  FirstRun();
  const std::string model = Get("work/exp/default/final.mdl");
  Ok("sed 's/num-epochs = 3/num-epochs = 9/' tiny.conf | cat - <(echo train.device = cuda) >gpu.conf");
  Fails("CUDA_VISIBLE_DEVICES= " + Command("--config gpu.conf"));
  EXPECT_THAT(Log("--config tiny.conf"), Not(HasSubstr("epoch 1 of")));
  EXPECT_TRUE(Get("work/exp/default/final.mdl") == model);
}

TEST_F(Recipe, SetsAsideWhatItDidNotMake) {
  Put("work/data/train/wav.scp", "mine");
  Put("work/RESULTS", "my notes");
  FirstRun("--stop-stage 0");
  EXPECT_EQ(Get("work/RESULTS.old"), "my notes");
  EXPECT_EQ(Get("work/data/train/wav.scp.old-1"), "mine");
}

TEST_F(Recipe, WorksInOddlyNamedDirectoriesAndAfterAMove) {
  Ok(R"(mv corpus "it's \$a; c&o*rpus"; echo egs = audio >>tiny.conf)");
  Log(R"(--corpus it*rpus --config tiny.conf --nj 1 --work-dir 'a, "b" \c' --stop-stage 4)");
  Ok("mv a,* work");
  EXPECT_THAT(Log(""), AllOf(HasSubstr("EER"), Not(HasSubstr("nnet-train"))));
  EXPECT_EQ(ReadVectors("scp:work/exp/default/xvectors/test/xvector.scp").size(), 8);
}

TEST_F(Recipe, RefusesMistakesBeforeDoingAnything) {
  EXPECT_THAT(Fails(Command("--corpus corpsu")), HasSubstr("corpsu is not a directory"));
  EXPECT_THAT(Fails("mkdir empty;" + Command("--corpus empty")), HasSubstr("holds no audio"));
  EXPECT_THAT(Fails(Command("--stag 3"), 2), HasSubstr("unknown option"));
  EXPECT_THAT(Fails(Command("--stage three"), 2), HasSubstr("whole number"));
  EXPECT_THAT(Fails(Command("--exp ../up"), 2), HasSubstr("--exp takes a name"));
  for (const auto& [line, message] :
       {std::pair("epochs = 3", "bad.conf:2: unknown key"), std::pair("train.epochs = 3", "--num-epochs"),
        std::pair("net.chanels = 3", "nearest is channels"),
        std::pair("seed = $(touch ran)", "bad.conf:2: seed must be a whole number")}) {
    Put("bad.conf", std::string("\r\n") + line);
    EXPECT_THAT(Fails(Command("--config bad.conf")), HasSubstr(message));
  }
  EXPECT_FALSE(Exists("work") || Exists("ran"));
}

TEST_F(Recipe, NamesBadAudioOrSkipsItOnRequest) {
  Put("corpus/vox2/dev/aac/id00012/v-1/00001.wav", "not audio at all");
  EXPECT_THAT(Fails(Command("--corpus corpus --config tiny.conf")), HasSubstr("\"id00012-v-1-00001\""));
  Ok("echo skip-bad = true >>tiny.conf");
  EXPECT_THAT(Log("--stop-stage 2"), HasSubstr("kept 15 of 16"));
}

TEST_F(Recipe, ASecondRunIsToldOfTheFirst) {
  FirstRun("--stop-stage 0");
  EXPECT_THAT(Fails("flock work/.state/exp.default.lock " + Command("")), HasSubstr("another run is writing"));
  EXPECT_THAT(Fails("flock --shared work/.state/data.lock " + Command("--exp second --config tiny.conf")),
              HasSubstr("another run is using"));
}

TEST_F(Recipe, KillsInEveryStageChangeNothing) {
  Ok("echo 'egs = audio\ntrain.checkpoint-every = 1steps\ntrain.chunks-per-utterance = 8' >>tiny.conf");
  ExpectKillsToChangeNothing("--corpus corpus --config tiny.conf --nj 1", 3);
}

}  // namespace
}  // namespace timbre
