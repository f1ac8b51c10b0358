#include "support/training.h"

namespace timbre {
namespace {

using testing::AllOf;

class Search : public Training {
 protected:
  static constexpr const char* kTraining = "train.batch-size = 8\ntrain.chunk-frames = 40\ntrain.device = cpu\n";

  static void PutSpace(const std::string& lines) {
    Put("space.conf", Format("arch = resnet34\nnet.blocks = 1\nnet.num-mel-bins = 16\nnet.embedding-dim = 8\n{}{}",
                             kTraining, lines));
  }

  static std::string Run(const std::string& options, const std::string& dir) {
    return Format("nnet-search --valid-data=valid {} space.conf train {}", options, dir);
  }

  static std::string Column(const std::string& dir, int number) {
    return Ok(Format("tail -n +2 {}/results.csv | cut -d, -f{} | xargs", dir, number));
  }
};

TEST_F(Search, KilledAndResumedItGivesTheSameTable) {
  PutSpace("net.channels = {1..6}\ntrain.learning-rate = {0.001..0.03 log}\ntrain.num-epochs = 4\n");
  for (const char* strategy : {"evolution --population=6", "halving --halving-factor=4"}) {
    const std::string options = Format("--num-trials=12 --seed=3 --strategy={}", strategy);
    Ok("rm -rf whole parts; " + Run(options, "whole"));
    for (const char* sign : {"trial-2/log/train.csv", "trial-5/checkpoint.ckpt", "results.csv"}) {
      Fails(Format("{} & until [[ -e parts/{} ]] || ! kill -0 $!; do sleep 0.005; done; kill -9 $!; wait $!",
                   Run(options, "parts"), sign),
            137);
    }
    Ok(Run(options, "parts") +
       "; for file in results.csv pareto.{csv,html} chosen/best.mdl; do cmp {whole,parts}/$file; done");
    EXPECT_EQ(Ok("grep -c ,done, whole/results.csv"), "12\n");
  }
  EXPECT_EQ(Ok("cut -d, -f4 whole/results.csv | sort | uniq -c | xargs"), "9 1 3 4 1 epochs\n");
}

TEST_F(Search, AFailedTrialIsRecordedAndTheChosenOneIsTrainedInFull) {
  PutSpace(
      "net.channels = {0|2|40}\ntrain.margin = {0.1|x}\ntrain.num-epochs = 1\nfinal.num-epochs = 2\n"
      "search.max-parameters = 5000\nsearch.num-trials = 1\ntrain.noise = {work-dir}/noise{trial}\n");
  Ok("for number in 1 2 3 4; do mkdir noise$number; cp train/s0-0.wav noise$number; done");
  const std::string command = Run("--num-trials=9", "'a $b;'");
  EXPECT_THAT(Log(command), AllOf(HasSubstr("space.conf:8: channels: it must be at least 1"),
                                  HasSubstr("status 2. See "), HasSubstr("found only 4")));
  Ok("mv 'a $b;' a; grep -e 'ERROR: --margin' a/trial-*/log/train.log");
  EXPECT_EQ(
      Ok("cut -d, -f2,4,9,10 a/results.csv | sort | xargs"),
      "done,1,2,0.1 done,2,2,0.1 failed,,0,0.1 failed,,0,x failed,,2,x status,epochs,net.channels,train.margin\n");
  Ok(R"sh(grep -xF "train.noise = $(pwd -P)/noise$(readlink a/chosen | sed s/final-//)" a/chosen/trial.conf)sh");
  Ok("cmp <(nnet-init a/chosen/nnet.config - | nnet-import - -) <(nnet-import a/chosen/init.mdl -)");
  EXPECT_THAT(Log(Run("--num-trials=9", "a")), Not(HasSubstr("LOG: training")));
  EXPECT_THAT(Fails(Run("--num-trials=9 --seed=1", "a")), HasSubstr("was trained with other settings"));
}

TEST_F(Search, PrunesAModelAndBuildsOnAnEarlierSearch) {
  Put("space.conf",
      Format("{}from = init.mdl\nprune.keep-by = layer1={{0.25..1 step 0.25}},layer2={{0.25..1 step 0.25}}\n"
             "train.teacher = init.mdl\ntrain.num-epochs = 1\n",
             kTraining));
  Ok("nnet-search --num-trials=3 --cost=latency space.conf train a");
  EXPECT_EQ(Ok("cat a/search-split/{train,valid}/spk2utt | wc -l; wc -l <a/search-split/valid/spk2utt"), "4\n2\n");
  Ok("awk -F, 'NR > 1 && !($8 > 0) { exit 1 }' a/results.csv");
  Ok(Run("--num-trials=2 --seed=9 --from=a", "b"));
  EXPECT_EQ(Get("b/trial-1/trial.conf"), Get("a/chosen/trial.conf"));
}

TEST_F(Search, KnowsItsTeacherAndLeavesTheUsersDataAlone) {
  Ok(Train("", "teacher") + "; mkdir data; cp -r train valid data");
  PutSpace(
      "net.channels = 2\ntrain.teacher = teacher/final.mdl\ntrain.embedding-weight = 0\ntrain.posterior-weight = "
      "1\ntrain.num-epochs = 1\n");
  EXPECT_THAT(Log("nnet-search space.conf data/train ."), HasSubstr("the EERs are optimistic"));
  Ok("diff -r train data/train; diff -r valid data/valid; cp teacher/{epoch-1,final}.mdl");
  EXPECT_THAT(Fails("nnet-search space.conf data/train ."), HasSubstr("other settings, models or data"));
}

TEST_F(Search, ChecksFinalKeysFirstAndTriesAFailedFinalAgain) {
  Ok(Format("mkdir conf; write-nnet-config {} conf/a.config; cp conf/{{a,b}}.config", kTinyNetwork));
  const std::string space = Format("net.include = {{a.config|b.config}}\n{}train.num-epochs = 1\n", kTraining);
  const std::string command = "nnet-search --num-trials=1 --valid-data=valid conf/space train a";
  Put("conf/space", space + "final.teachr = late.mdl\n");
  EXPECT_THAT(Fails(command), HasSubstr("The nearest is --teacher"));
  EXPECT_FALSE(Exists("a/trial-1"));
  Put("conf/space", space + "final.teacher = late.mdl\n");
  EXPECT_THAT(Fails(command), HasSubstr("late.mdl"));
  EXPECT_EQ(Ok("cp init.mdl late.mdl; " + command + "; readlink a/chosen"), "final-1\n");
}

TEST_F(Search, AStoredOneGivesItsTableWithoutTraining) {
  Ok(R"(mkdir old; cd old; cp -r "$ROOT"/tests/stored/{v1/data,search/*} .; mv exp/results.csv .)");
  Ok("cd old; nnet-search --cmd=false space.conf data exp; cmp results.csv exp/results.csv");
}

TEST_F(Search, AFaultOfItsOwnIsRecordedAgainstNoTrial) {
  PutSpace("net.channels = {2|3}\ntrain.num-epoch = 1\n");
  EXPECT_THAT(Fails(Run("", "a")), HasSubstr("The nearest is --num-epochs"));
  PutSpace("net.channels = {2|3}\ntrain.num-epochs = 1\n");
  EXPECT_THAT(Fails(Run("--cmd=false", "a")), HasSubstr("could not run"));
  EXPECT_THAT(Fails(Run("--max-operations=1", "a")), HasSubstr("within the budget"));
  Ok(Run("", "a"));
  EXPECT_EQ(Column("a", 2), "done done\n");
  for (const auto& [lines, message] :
       {std::pair("channels = 2\n", "unknown key"), std::pair("train.seed = 2\n", "sets train.seed itself"),
        std::pair("prune.keep = 0.5\n", "either arch"), std::pair("net.blocks = 2\n", "also set at")}) {
    PutSpace(lines);
    EXPECT_THAT(Fails(Run("", "b")), HasSubstr(message));
  }
}

}  // namespace
}  // namespace timbre
