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
                                  HasSubstr("failed: --margin"), HasSubstr("found only 4")));
  Ok("mv 'a $b;' a");
  EXPECT_EQ(
      Ok("cut -d, -f2,4,9,10 a/results.csv | sort | xargs"),
      "done,1,2,0.1 done,2,2,0.1 failed,,0,0.1 failed,,0,x failed,,2,x status,epochs,net.channels,train.margin\n");
  Ok(R"sh(grep -xF "train.noise = $(pwd -P)/noise$(readlink a/chosen | sed s/final-//)" a/chosen/trial.conf)sh");
  Ok("nnet-init a/chosen/nnet.config again.mdl; cmp again.mdl a/chosen/init.mdl");
  EXPECT_THAT(Log(Run("--num-trials=9", "a")), Not(HasSubstr("LOG: training")));
  EXPECT_THAT(Fails(Run("--num-trials=9 --seed=1", "a")), HasSubstr("was trained with other settings"));
}

TEST_F(Search, PrunesAModelAndBuildsOnAnEarlierSearch) {
  Put("space.conf",
      Format("{}from = init.mdl\nprune.keep-by = layer1={{0.25..1 step 0.25}},layer2={{0.25..1 step 0.25}}\n"
             "train.teacher = init.mdl\ntrain.num-epochs = 1\n",
             kTraining));
  Ok("nnet-search --num-trials=3 --cost=latency space.conf train a");
  EXPECT_EQ(Ok("cat a/data/{train,valid}/spk2utt | wc -l; wc -l <a/data/valid/spk2utt"), "4\n2\n");
  Ok("awk -F, 'NR > 1 && !($8 > 0) { exit 1 }' a/results.csv");
  Ok(Run("--num-trials=2 --seed=9 --from=a", "b"));
  EXPECT_EQ(Get("b/trial-1/trial.conf"), Get("a/chosen/trial.conf"));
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
