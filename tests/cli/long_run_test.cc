// Stopping, going on, settings, and what is kept.
#include <csignal>

#include "graph/model.h"
#include "support/training.h"

namespace timbre {
namespace {

using testing::AllOf;

TEST_F(Training, AKilledRunResumesToTheSameBits) {
  Ok("nnet-get-egs --shard-size=5 train egs");
  const auto train = [](const std::string& dir) {
    return Train(
        "--num-threads=2 --valid-data=valid --chunks-per-utterance=4 --num-epochs=3 --checkpoint-every=2steps "
        "--log-every=1steps --shuffle-buffer=7 --min-chunk-frames=40 --dither=1 --noise=synthetic --babble=valid "
        "--rirs=simulated --telephone-probability=0.2 --volume-db=-6,6 --spec-augment-probability=0.5 --dropout=0.1 "
        "--layer-drop=0.1 --accumulate=2 --lookahead-steps=5 --ema-decay=0.9 --precision=fp16 --loss-scale-steps=3",
        dir, "init.mdl egs");
  };
  Ok(train("whole"));
  for (const int rows : {4, 13, 23}) Fails(Interrupt(train("broken"), "broken", rows, "KILL"), 128 + SIGKILL);
  EXPECT_THAT(Log(train("broken")), HasSubstr("resuming"));
  Ok("cmp {whole,broken}/final.mdl; cmp {whole,broken}/best.mdl; cmp {whole,broken}/last.list");
  const std::string untimed = "cut -d, -f1-9,11,12,14 ";
  EXPECT_EQ(Ok(untimed + "broken/log/train.csv"), Ok(untimed + "whole/log/train.csv"));
  // The loss scale fell and rose across the kills: steps overflowed late in the run, but most were applied.
  const int skipped = std::stoi(Ok("tail -n 1 whole/log/train.csv | cut -d, -f14"));
  EXPECT_GT(skipped, std::stoi(Ok("grep ^20, whole/log/train.csv | cut -d, -f14")));
  EXPECT_LT(skipped, 18);
}

TEST_F(Training, ASignalLosesNoStep) {
  const std::string options = "--chunks-per-utterance=20 --log-every=1steps --checkpoint-every=100min";
  Ok(Train(options, "whole"));
  for (const auto& [signal, rows] : {std::pair(SIGTERM, 3), std::pair(SIGINT, 30)}) {
    const std::string log = Fails(Interrupt(Train(options, "exp"), "exp", rows, std::to_string(signal)), 128 + signal);
    const std::string_view saved = "with a checkpoint after step ";
    EXPECT_GE(std::stoi(log.substr(log.find(saved) + saved.size())), rows) << log;
    EXPECT_FALSE(Exists("exp/final.mdl"));
  }
  Ok(Train(options, "exp") + "; cmp {whole,exp}/final.mdl");
}

TEST_F(Training, ADamagedCheckpointFallsBackLoudly) {
  Ok(Train("--num-epochs=3", "whole") + ";" + Train("--num-epochs=3 --max-steps=6", "exp") + "; cp -r exp cut");
  std::string bytes = Get("exp/checkpoint.ckpt");
  bytes[bytes.size() - 100] ^= 1;
  Put("exp/checkpoint.ckpt", bytes);
  EXPECT_THAT(Log(Train("--num-epochs=3", "exp")),
              AllOf(HasSubstr("checksum is wrong"), HasSubstr("FALLING BACK"), HasSubstr("after step 3")));
  Ok("cmp {whole,exp}/final.mdl");
  EXPECT_TRUE(Get("exp/checkpoint.damaged") == bytes);
  EXPECT_THAT(Fails("truncate -s 100 cut/checkpoint.ckpt; rm cut/previous.ckpt;" + Train("", "cut")),
              HasSubstr("no earlier checkpoint"));
}

TEST_F(Training, SettingsAreDefaultsThenPresetThenSavedThenGiven) {
  Ok(Train("--preset=wespeaker --margin=0.1 --max-steps=2", "exp"));
  EXPECT_THAT(Get("exp/train.conf"), AllOf(HasSubstr("--beta1=0.9\n"), HasSubstr("--optimizer=sgd\n"),
                                           HasSubstr("--margin=0.1\n"), Not(HasSubstr("max-steps"))));
  Ok(R"(sed -i 's/$/\r/' exp/train.conf)");
  EXPECT_THAT(Log("nnet-train --preset=wespeaker --num-epochs=3 --precision=bf16 init.mdl train exp"),
              AllOf(HasSubstr("after step 2"), HasSubstr("epoch 3 of 3")));
  EXPECT_THAT(Get("exp/train.conf"), AllOf(HasSubstr("--margin=0.1\n"), HasSubstr("--num-epochs=3\n")));
}

TEST_F(Training, AFinishedRunGoesOnWithMoreEpochsButNoOtherChange) {
  Ok(Train("", "exp"));
  EXPECT_THAT(Log(Train("--num-epochs=4", "exp")), HasSubstr("12 steps instead of 6, so the learning rate goes from"));
  const std::string saved = Get("exp/train.conf");
  EXPECT_THAT(Fails(Train("--num-epochs=5 --margin=0.3", "exp")), HasSubstr("margin: 0.2 -> 0.3"));
  EXPECT_THAT(Fails(Train("--num-epochs=5 --rirs=simulated", "exp")), HasSubstr("rirs"));
  EXPECT_THAT(Fails(Train("--num-epochs=1", "exp")), HasSubstr("past --num-epochs=1"));
  EXPECT_THAT(Fails("sed -i 1d train/{wav.scp,utt2spk};" + Train("--num-epochs=5", "exp")), HasSubstr("have changed"));
  EXPECT_EQ(Get("exp/train.conf"), saved);
}

TEST_F(Training, AnotherOptimiserNeedsAReset) {
  Ok(Train("--max-steps=2 --log-every=1steps --decay=constant", "exp"));
  EXPECT_THAT(Fails(Train("--optimizer=sgd", "exp")), HasSubstr("--reset-optimizer"));
  Ok(Train("--optimizer=sgd --reset-optimizer=true --initial-step=4", "exp"));
  EXPECT_EQ(Ok("tail -n +2 exp/log/train.csv | cut -d, -f1,3 | xargs"), "1,0.002 2,0.002 5,0.1 6,0.1\n");
}

TEST_F(Training, ADryRunAndValidationAloneWriteNothing) {
  EXPECT_THAT(Ok(Train("--dry-run=true", "exp")), AllOf(HasSubstr("parameters"), HasSubstr("steps_per_epoch: 3\n"),
                                                        HasSubstr("peak_memory_mb"), HasSubstr("seconds_per_epoch")));
  EXPECT_FALSE(Exists("exp"));
  const std::string log = Log(Train("--valid-data=train --top-k=12 --ema-decay=0.5", "exp"));
  const std::string files = Ok("md5sum exp/*.*");
  const std::string result = Ok(Train("--valid-only=true", "exp"));
  EXPECT_THAT(result, HasSubstr("top-12 accuracy 100.0%"));
  EXPECT_THAT(log.substr(log.find("epoch 2 of")), HasSubstr(result.substr(0, result.size() - 1)));
  EXPECT_EQ(Ok("md5sum exp/*.*"), files);
}

TEST_F(Training, KeepsTheBestByEachMetricAndAveragesEitherSet) {
  for (const auto& [metric, order] : {std::pair("loss", "-k7,7g"), std::pair("accuracy", "-k8,8gr")}) {
    Ok("rm -rf exp;" +
       Train(Format("--num-epochs=7 --valid-data=train --speed-factors=1 --keep-last=2 --keep-best=3 --valid-metric={}",
                    metric),
             "exp"));
    EXPECT_EQ(Get("exp/best.list"), Ok(Format("sed 1d exp/log/train.csv | grep -v ,,, | sort -s -t, {} | awk -F, 'NR < "
                                              "4 {{ print \"epoch-\" $2 + 0 \".mdl\" }}'",
                                              order)));
    EXPECT_EQ(Ok("cd exp; ls epoch-*"), Ok("sort -u exp/*.list"));
  }
  Ok("cd exp; nnet-average --best=3 . a; nnet-average $(<best.list) b; cmp a b; cmp best.mdl $(head -n 1 best.list)");
  Ok("cd exp; nnet-average --last=2 . a; nnet-average epoch-{7,6}.mdl b; cmp a b");
}

TEST_F(Training, StopsEarlyWithoutGain) {
  // Only the classifier learns, and the EER does not depend on it.
  const std::string command =
      Train("--num-epochs=9 --train-only=classifier --valid-data=valid --valid-every=2steps --patience=2", "exp");
  EXPECT_THAT(Log(command), HasSubstr("stopping early at step 6"));
  EXPECT_THAT(Log(command), HasSubstr("stopping early at step 6"));
  EXPECT_TRUE(Exists("exp/final.mdl"));
}

TEST_F(Training, SkipsStepsThatAreNotFiniteAndNamesTheUtterance) {
  Ok("compute-features --model=init.mdl scp:train/wav.scp ark,scp:f.ark,train/feats.scp; rm train/wav.scp");
  Ok("{ echo [; for n in {1..40}; do for x in 3e38 -3e38; do printf -- \"$x %.0s\" {1..24}; echo; done; done; echo ]; "
     "} >huge.txt");
  Ok("sed -i 's/^s2-3 .*/s2-3 huge.txt/' train/feats.scp");
  EXPECT_THAT(Log(Train("", "exp")), AllOf(HasSubstr("Likeliest first: s2-3"), HasSubstr("2 steps skipped so far")));
  Ok("nnet-extract-xvector exp/final.mdl scp:valid/wav.scp ark:x.ark");
  EXPECT_THAT(Fails(Train("--batch-size=24 --num-epochs=9 --max-skipped-steps=3", "other")),
              AllOf(HasSubstr("3 steps in a row"), HasSubstr("likeliest first: s2-3")));
  EXPECT_FALSE(Exists("other/final.mdl"));
}

TEST_F(Training, EachResetGoesToTheStepThatItGivesAndKeepsEarlierModels) {
  Ok(Train("--valid-data=valid", "exp") + "; cp exp/epoch-1.mdl first");
  const std::string reset = "--reset-optimizer=true --learning-rate=";
  for (const char* rate : {"0.001", "1e-7"})
    EXPECT_THAT(Log(Train(reset + rate + " --initial-step=0", "exp")), HasSubstr("epoch 1 of 2"));
  EXPECT_THAT(Get("exp/train.conf"), HasSubstr("--final-learning-rate=1e-07\n"));
  Ok("cmp first exp/epoch-1.mdl; cmp exp/final.mdl exp/epoch-2.3.mdl; cmp exp/best.mdl exp/$(<exp/best.list)");
  EXPECT_THAT(Log(Train(reset + "0.01 --num-epochs=3", "exp")), Not(HasSubstr("epoch 1 of")));
}

TEST_F(Training, GoesOnOnceABadSoundIsReplaced) {
  Ok("mkdir noise; echo junk >noise/hum.wav");
  EXPECT_THAT(Fails(Train("--noise=noise", "exp")), AllOf(HasSubstr("hum.wav"), HasSubstr("under the same name")));
  Ok("cp train/s0-0.wav noise/hum.wav;" + Train("--noise=noise", "exp"));
}

TEST_F(Training, ValidatesOnPairsEvenAmongVeryManySpeakers) {
  Ok("mkdir many; for n in {1000..4099}; do echo $n-a $n; echo $n-b $n; done >many/utt2spk;"
     "sed 's, .*, train/s0-0.wav,' many/utt2spk >many/wav.scp");
  EXPECT_THAT(Log(Train("--valid-data=many --valid-only=true", "exp")), HasSubstr("on 1500 of the 6200"));
}

}  // namespace
}  // namespace timbre
