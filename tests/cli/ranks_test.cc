#include "support/ranks.h"

namespace timbre {
namespace {

class SeveralRanks : public Training {
 protected:
  void SetUp() override {
    if (!HasMpi()) GTEST_SKIP() << kNoMpi;
    Training::SetUp();
  }

  static void ExpectToMatchOneRank(int ranks, const std::string& options,
                                   const std::string& inputs = "init.mdl train") {
    SCOPED_TRACE(options);
    ExpectSameWeights(1e-5, [&](const std::string& steady) {
      Ok(Train(steady + options, "one", inputs));
      EXPECT_THAT(Log(OnRanks(ranks) + Train(steady + options + " --sync-norm", "other", inputs)),
                  HasSubstr(Format("all {} ranks hold the same weights", ranks)));
    });
    // Each step's loss and accuracy, to the log's six digits.
    Ok(R"(paste -d, one/log/train.csv other/log/train.csv |
          awk -F, 'NR > 1 && (($5 - $19) ^ 2 > (2e-5 * $5) ^ 2 || $6 != $20) { print; bad = 1 } END { exit bad || NR != 21 }')");
  }

  // Starts two ranks, and once they have a checkpoint runs `action`, in which $rank1 is the id of rank 1.
  static Outcome Disturb(const std::string& options, const std::string& action) {
    return Shell(Format(R"({} bash -c 'echo $$ >pid$PMIX_RANK; exec "$@"' - {} &
                           until [[ -f exp/previous.ckpt ]] || ! kill -0 $!; do sleep 0.01; done
                           rank1=$(<pid1); {}; wait $!)",
                        OnRanks(2), Train("--num-epochs=5000 " + options, "exp"), action));
  }
};

TEST_F(SeveralRanks, WithSharedNormalisationMatchOneRankThatHasTheWholeBatch) {
  ExpectToMatchOneRank(2, "");
  // The limit is far below what training changes, and below what normalising each half apart does.
  Ok("mkdir apart; cp one/train.conf apart;" + OnRanks(2) + Train(kSteadySteps, "apart"));
  EXPECT_GT(LargestWeightDifference("one", "apart"), 1e-3);
}

TEST_F(SeveralRanks, MatchWithUnevenSharesOfShardsInSeveralPartsAndBuckets) {
  Ok("nnet-get-egs train egs");
  ExpectToMatchOneRank(4,
                       "--batch-size=19 --accumulate=2 --num-epochs=10 --bucket-mb=0.001 --clip-norm=20 "
                       "--lookahead-steps=3 --shuffle-buffer=5",
                       "init.mdl egs");
}

TEST_F(SeveralRanks, MatchWhenOnlySomeHaveAGradientForAHead) {
  // One utterance has a text that fits, so in most steps no rank uses the head, and in the others one does.
  Put("train/text", "s0-0 ab\n");
  Put("train/spk2lang", "s0 en\ns1 de\n");
  ExpectToMatchOneRank(2, "--ctc-weight=0.1 --heads=lang=0.1 --chunk-frames=150 --sampled-classes=10 --bucket-mb=0");
  EXPECT_THAT(Log(OnRanks(2) + Train("--ctc-weight=0.1 --chunk-frames=150", "ctc")), HasSubstr("ctc loss"));
}

TEST_F(SeveralRanks, MatchWithTheNormalisationThatGpusUse) {
  ExpectSameWeights(1e-5, [](const std::string& steady) {
    Ok(Train(steady, "one"));
    Ok("TIMBRE_GPU_PARTS=pooling " + OnRanks(2) + Train(steady + "--sync-norm", "other"));
  });
}

TEST_F(SeveralRanks, CompressedGradientsChangeLittle) {
  const std::string options = kSteadySteps + std::string("--max-steps=4 --compress-gradients=");
  Ok(OnRanks(2) + Train(options + "none", "whole"));
  for (const std::string type : {"fp16", "bf16"}) {
    EXPECT_THAT(Log(OnRanks(2) + Train(options + type, type)), HasSubstr("hold the same weights"));
    EXPECT_THAT(LargestWeightDifference("whole", type), testing::AllOf(testing::Gt(0), testing::Lt(5e-3))) << type;
  }
}

TEST_F(SeveralRanks, AgreeOnLossScalingPlateausAndStopping) {
  const std::string log =
      Log(OnRanks(2) + Train("--precision=fp16 --loss-scale-steps=2 --lookahead-steps=2 --valid-data=valid "
                             "--decay=plateau --plateau-patience=1 --patience=3 --num-epochs=200",
                             "exp"));
  EXPECT_THAT(
      log, testing::AllOf(HasSubstr("steps skipped"), HasSubstr("stopping early"), HasSubstr("hold the same weights")));
}

TEST_F(SeveralRanks, AKilledRankEndsTheJobAndAnyNumberOfRanksGoesOn) {
  const Outcome killed = Disturb("--sync-norm", "kill -9 $rank1");
  EXPECT_NE(killed.status, 0);
  EXPECT_THAT(killed.err, HasSubstr("rank 1"));
  EXPECT_THAT(Log(OnRanks(2) + Train("--num-epochs=5000 --max-steps=100", "exp")), HasSubstr("resuming from"));

  ExpectSameWeights(1e-5, [](const std::string& steady) {
    Ok(Train(steady, "one"));
    Ok(OnRanks(2) + Train(steady + "--sync-norm --max-steps=7", "other"));
    EXPECT_THAT(Log(Train(steady + "--max-steps=13", "other")), HasSubstr("after step 7"));
    EXPECT_THAT(Log(OnRanks(3) + Train(steady, "other")), HasSubstr("after step 13"));
  });
}

TEST_F(SeveralRanks, AResumedRunHasTheBitsOfAnUnbrokenOne) {
  const std::string options = "--dropout=0.1 --ema-decay=0.9 ";
  Ok(OnRanks(2) + Train(options, "whole"));
  Ok(OnRanks(2) + Train(options + "--max-steps=4", "resumed"));
  Ok(OnRanks(2) + Train("", "resumed") + "; cmp whole/final.mdl resumed/final.mdl");
}

TEST_F(SeveralRanks, AStalledRankIsNamedAfterTheTimeout) {
  const Outcome outcome = Disturb("--rank-timeout=8", "kill -STOP $rank1");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("rank 0 waited 8 s for rank 1 on "));
}

TEST_F(SeveralRanks, ASignalToOneRankStopsAllAfterACheckpoint) {
  const Outcome outcome = Disturb("", "kill -TERM $rank1");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("stopped by a signal, with a checkpoint after step"));
}

TEST_F(SeveralRanks, AnErrorOnAnyRankIsSaidOnce) {
  const std::string few = Fails(OnRanks(3) + Train("--batch-size=4", "exp"), 2);
  EXPECT_THAT(few, HasSubstr("must be at least 6"));
  EXPECT_EQ(few.find("ERROR"), few.rfind("ERROR"));
  const std::string each = R"(bash -c 'exec "${@//RANK/$PMIX_RANK}"' - )";
  EXPECT_THAT(Fails(OnRanks(2) + each + Train("--seed=RANK", "exp")), HasSubstr("has other settings than rank 0"));
  EXPECT_THAT(Fails(OnRanks(2) + Train("--freeze=nothing", "exp")), Not(HasSubstr("MPI_ABORT")));
  EXPECT_THAT(Fails(OnRanks(2) + R"(bash -c '((PMIX_RANK)) || export TIMBRE_GPU_PARTS=pooling; exec "$@"' - )" +
                    Train("", "exp")),
              HasSubstr("another kind of device"));
  Ok("cp -r train train0; cp -r train train1; sed -i '/^s1-/s/ .*/ gone.wav/' train1/wav.scp");
  EXPECT_THAT(Fails(OnRanks(2) + each + Train("", "exp", "init.mdl trainRANK")),
              testing::AllOf(HasSubstr("rank 1 on "), HasSubstr("gone.wav")));
}

TEST_F(SeveralRanks, TasksWithDifferentExperimentsWorkApart) {
  Ok(Train("--seed=1", "alone"));
  Ok(OnRanks(2) + R"(bash -c 'exec "${@//RANK/$PMIX_RANK}"' - )" + Train("--seed=RANK", "expRANK"));
  Ok("test -f exp0/final.mdl; cmp alone/final.mdl exp1/final.mdl");
}

// The GPU's own code, as the CPU runs it.
class GpuCode : public Training {};

TEST_F(GpuCode, EachPartTrainsAsLibTorchAndTheCpuFrontEndDo) {
  for (const std::string part : {"features", "pooling", "loss", "graphs"}) {
    SCOPED_TRACE(part);
    ExpectSameWeights(part == "features" ? 2e-3 : 1e-4, [&](const std::string& steady) {
      const std::string options = steady + "--max-steps=6 --accumulate=2 --dropout=0.1";
      Ok(Train(options, "one"));
      Ok(Format("TIMBRE_GPU_PARTS={} {}", part, Train(options, "other")));
    });
  }
  EXPECT_THAT(Fails("TIMBRE_GPU_PARTS=all " + Train("", "exp")), HasSubstr("takes features, pooling"));
  EXPECT_THAT(Fails(Train("--gpus=1", "exp")), HasSubstr("no GPU"));
}

}  // namespace
}  // namespace timbre
