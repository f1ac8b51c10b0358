// deploy.mdl, verification and galleries.
#include <timbre/embedder.h>
#include <timbre/timbre.h>

#include "backend/cosine.h"
#include "base/format.h"
#include "graph/model.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

using testing::EndsWith;

class Deployed : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("train", 20, 2);
    WriteVoices("dev", 8, 4, 100);
    WriteFreshModel("final.mdl", std::string(kTinyNetwork) + " --num-targets=20 --set=normalization=none");
    log = Ok("nnet-deploy --precision=fp32 final.mdl train dev deploy.mdl 2>&1");
  }

  std::string log;
};

TEST_F(Deployed, KeepsToItsRateAndScoresAlikeInEveryWay) {
  EXPECT_THAT(log, HasSubstr("cannot support a false-accept rate of 0.01"));
  WriteAllPairs("dev/utt2spk", "trials");
  Ok("get-utt2dur dev; nnet-extract-xvector --precision=fp32 final.mdl scp:dev/wav.scp ark:x.ark");
  for (const char* options :
       {"", "--scoring=plda --lda-dim=10 --qualities=duration,magnitude,cohort-mean --cohort-size=30 --cohort-top=10",
        "--train-vectors='ark:nnet-extract-xvector final.mdl scp:train/wav.scp ark:- |' --cohort-size=0"}) {
    Ok(Format("nnet-deploy --precision=fp32 --false-accept-rate=0.125 {} final.mdl train dev deploy.mdl", options));
    const std::string info = Ok("nnet-info deploy.mdl");
    EXPECT_THAT(info, HasSubstr("num_classes: 0"));
    const double threshold = NumberAfter(info, "chain.threshold:");
    Ok("score-deployed --durations=dev/utt2dur deploy.mdl trials ark:x.ark ark:x.ark scores");
    EXPECT_THAT(Ok(Format("compute-metrics --threshold={} trials scores", threshold)),
                HasSubstr("false accepts 12.500%"));

    const Embedder embedder("deploy.mdl", {"--precision=fp32"});
    for (const char* other : {"s100-1", "s101-0", "s105-2"}) {
      const double score = NumberAfter(Get("scores"), Format("s100-0 {} ", other));
      const std::string said =
          Ok(Format("verify-speaker --precision=fp32 deploy.mdl dev/s100-0.wav dev/{}.wav", other));
      EXPECT_NEAR(std::stod(said), score, 1e-3);
      EXPECT_THAT(said, EndsWith(score >= threshold ? " accept\n" : " reject\n"));
      const Verdict verdict = embedder.VerifyFiles("dev/s100-0.wav", Format("dev/{}.wav", other));
      EXPECT_NEAR(verdict.score, score, 1e-3);
      EXPECT_EQ(verdict.accepted, score >= threshold);
    }
  }
  EXPECT_THAT(Fails("score-deployed --durations=dev/utt2dur deploy.mdl trials ark:- ark:- - < <(transform-vectors "
                    "--length=one ark:x.ark ark:-)"),
              HasSubstr("length"));
  for (const std::string name : {"deploy.mdl", "final.mdl"}) {
    TimbreModel* model = timbre_load(name.c_str(), nullptr);
    double score = 0;
    int decision = 9;
    EXPECT_EQ(timbre_verify_files(model, "dev/s100-0.wav", "dev/s100-1.wav", &score, &decision), 0);
    const std::string said = Ok(Format("verify-speaker {} dev/s100-0.wav dev/s100-1.wav", name));
    EXPECT_EQ(said, Format("{:.4f}{}\n", score, std::array{"", " reject", " accept"}.at(decision + 1)));
    EXPECT_EQ(decision == -1, name == "final.mdl");
    timbre_free(model);
  }
}

TEST_F(Deployed, RefusesWhatWouldMakeItsThresholdALie) {
  EXPECT_THAT(Fails("nnet-deploy --false-accept-rate=0.001 final.mdl train dev out"),
              HasSubstr("it takes 30000 non-target trials"));
  EXPECT_THAT(Fails("nnet-deploy final.mdl dev dev out"), HasSubstr("knows 8 of the held-out speakers"));
  WriteFreshModel("other.mdl");
  EXPECT_THAT(Fails("nnet-deploy --train-vectors='ark:nnet-extract-xvector other.mdl scp:train/wav.scp ark:- |' "
                    "final.mdl train dev out"),
              HasSubstr("not what this model gives"));
  EXPECT_FALSE(Exists("out"));
  EXPECT_THAT(Fails("verify-speaker --vad=true deploy.mdl dev/s100-0.wav dev/s100-1.wav"),
              HasSubstr("vad: false -> true"));

  Model changed = Model::Read("deploy.mdl");
  changed.tensors.begin()->second.values[0] += 1;
  changed.Write("changed.mdl");
  EXPECT_THAT(Fails("verify-speaker changed.mdl dev/s100-0.wav dev/s100-1.wav"), HasSubstr("fitted to other weights"));
}

TEST_F(Deployed, StoredEmbeddingsGiveTheSameVerdictUnlessTheyWereScaled) {
  const Embedder embedder("deploy.mdl");
  const Vector a = embedder.EmbedFile("dev/s100-0.wav");
  const Vector b = embedder.EmbedFile("dev/s101-0.wav");
  EXPECT_NEAR(embedder.Compare(a, 2.1, b, 2.11).score, embedder.VerifyFiles("dev/s100-0.wav", "dev/s101-0.wav").score,
              1e-2);
  EXPECT_THAT(ErrorOf([&] { embedder.Compare(a, 2, UnitLength(b), 2); }), HasSubstr("--normalize-length"));
}

TEST_F(Deployed, AChainKeepsTheVoiceActivityThatItWasFittedWith) {
  Ok("nnet-deploy --vad=true --qualities=none final.mdl train dev deploy.mdl; nnet-extract-xvector --vad=true "
     "deploy.mdl scp:dev/wav.scp ark:x.ark");
  const Outcome scored = Shell("echo s100-0 s100-1 | score-deployed deploy.mdl - ark:x.ark ark:x.ark -");
  EXPECT_THAT(scored.err, HasSubstr("--vad=true"));
  EXPECT_NEAR(std::stod(Ok("verify-speaker deploy.mdl dev/s100-0.wav dev/s100-1.wav")),
              NumberAfter(scored.out, "s100-1"), 1e-3);
  EXPECT_THAT(Fails("verify-speaker --vad=false deploy.mdl dev/s100-0.wav dev/s100-1.wav"),
              HasSubstr("vad: true -> false"));
  Ok("enroll-speakers --vad=true final.mdl dev g; identify-speaker deploy.mdl g dev; diarize --gallery=g final.mdl "
     "dev/s100-0.wav -");
}

TEST_F(Deployed, EnrollingAgainCorrectsANameAndLosesNoOtherAudio) {
  Ok("for name in wrong right; do enroll-speakers --speaker=$name deploy.mdl dev/s100-0.wav g; done;"
     "for take in 0 1 1; do enroll-speakers --speaker=piped deploy.mdl - g <dev/s101-$take.wav; done");
  EXPECT_EQ(Ok("enroll-speakers --list g | cut -d ' ' -f 1,2"), "piped 2\nright 1\n");
}

TEST_F(Deployed, ToolsThatChangeWeightsDropTheChainAndSaySo) {
  for (const std::string& command :
       {std::string("nnet-average deploy.mdl deploy.mdl out"),
        std::string(
            "nnet-train --num-epochs=1 --batch-size=8 --chunk-frames=20 deploy.mdl dev exp && cp exp/final.mdl out"),
        Format("nnet-init --from=deploy.mdl <(write-nnet-config {} -) out", kTinyNetwork)}) {
    EXPECT_THAT(Shell(command).err, HasSubstr("scoring chain holds only for the old weights")) << command;
    EXPECT_THAT(Ok("nnet-info out; rm out"), Not(HasSubstr("chain")));
  }
}

TEST_F(Deployed, AGalleryNamesItsSpeakersAndTakesOnlyItsModelOrAStudent) {
  Ok("grep -e -0 dev/wav.scp | sed 3q | enroll-speakers --utt2spk=dev/utt2spk final.mdl scp:- gallery;"
     "enroll-speakers --speaker=s100 deploy.mdl dev/s100-1.wav gallery");
  EXPECT_EQ(Ok("enroll-speakers --list gallery | cut -d ' ' -f 1,2"), "s100 2\ns101 1\ns102 1\n");
  const std::string identify = "identify-speaker --top=2 deploy.mdl gallery dev/s101-0.wav ";
  EXPECT_THAT(Ok(identify + "--threshold=-1000"),
              testing::MatchesRegex("dev/s101-0.wav s101 s101 [-0-9.]+ s10[02] [-0-9.]+\n"));
  EXPECT_NEAR(NumberAfter(Ok(identify + "--threshold=1000"), ".wav unknown s101"),
              std::stod(Ok("verify-speaker deploy.mdl dev/s101-0.wav dev/s101-0.wav")), 1e-3);
  const double raised = NumberAfter(Ok("nnet-info deploy.mdl"), "chain.threshold:") + std::log(3);
  EXPECT_EQ(Ok("identify-speaker deploy.mdl gallery dev"),
            Ok(Format("identify-speaker --threshold={} deploy.mdl gallery dev", raised)));
  EXPECT_THAT(Shell("identify-speaker final.mdl gallery dev").err, HasSubstr("nobody is unknown"));

  const std::string before = Get("gallery");
  WriteFreshModel("other.mdl");
  EXPECT_THAT(Fails("identify-speaker other.mdl gallery dev"), HasSubstr("not a declared student"));
  EXPECT_THAT(Fails("enroll-speakers other.mdl dev gallery"), HasSubstr("not a declared student"));
  EXPECT_THAT(Fails("enroll-speakers --speaker=Unknown final.mdl dev gallery"), HasSubstr("cannot be named"));
  EXPECT_THAT(Fails("enroll-speakers --speaker=x final.mdl absent.wav gallery"), HasSubstr("absent.wav"));
  EXPECT_THAT(Fails("flock .gallery.lock enroll-speakers final.mdl dev gallery"), HasSubstr("another job"));
  EXPECT_THAT(Fails("enroll-speakers final.mdl dev other.mdl"), HasSubstr("not a gallery"));
  EXPECT_TRUE(Get("gallery") == before);
  Ok("nnet-deploy --teacher=final.mdl other.mdl train dev student.mdl; identify-speaker student.mdl gallery dev");
  EXPECT_EQ(Ok("enroll-speakers --remove=s100 --remove=s102 --list gallery | cut -d ' ' -f 1"), "s101\n");
}

}  // namespace
}  // namespace timbre
