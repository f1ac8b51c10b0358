// What every tool promises, whatever its job.
#include "base/text.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Tools = Sandbox;

TEST_F(Tools, OnlyTheTrainerIsLinkedToLibTorch) {
  EXPECT_EQ(
      Ok(R"(cd "$TIMBRE_BIN"; for tool in *; do if ldd $tool | grep libtorch >/dev/null; then echo $tool; fi; done)"),
      "nnet-train\n");
}

TEST_F(Tools, TheCommandLineWinsOverAConfigFile) {
  WriteVoices("d", 1, 1);
  Put("conf", "--num-mel-bins=30 # bands\r\n--use_energy\r\n");
  EXPECT_EQ(Ok("compute-features --config=conf scp:d/wav.scp ark:- | feat-to-dim ark:- -"), "31\n");
  EXPECT_EQ(Ok("compute-features --num-mel-bins=40 --config=conf scp:d/wav.scp ark:- | feat-to-dim ark:- -"), "41\n");
}

TEST_F(Tools, LayersAddUpToWhatTheListSays) {
  const std::string listed = Ok("write-nnet-config --list | awk '$1 == \"resnet18\" { print $2, $3 }'");
  EXPECT_EQ(Ok("write-nnet-config --arch=resnet18 - | nnet-init - - | nnet-info --layers - |"
               "awk 'NR > 1 { size += $4; cost += $5 } END { printf \"%d %d\\n\", size, cost }'"),
            listed);
}

TEST_F(Tools, ABadItemIsAnErrorThatLeavesTheEarlierOutput) {
  WriteVoices("d", 1, 2);
  WriteWav("short.wav", Tone(440, 399 / 16000.0));
  Put("text.wav", "This is not audio, though it is long enough to be.");
  Put("empty.wav", "");
  Put("cut.wav", Get("d/s0-0.wav").substr(0, 5000));
  const std::string earlier = Ok("compute-features scp:d/wav.scp ark:- | tee x.ark");
  for (const auto& [entry, cause] :
       {std::pair("absent.wav", "No such file"), std::pair("short.wav", "too short"),
        std::pair("text.wav", "not audio"), std::pair("empty.wav", "empty"), std::pair("cut.wav", "cut short"),
        std::pair("d", "directory"), std::pair("cat d/s0-0.wav; exit 3 |", "status 3")}) {
    Put("wav.scp", Format("{}bad {}\n", Get("d/wav.scp"), entry));
    EXPECT_THAT(Fails("compute-features scp:wav.scp ark,scp:x.ark,x.scp"),
                testing::AllOf(HasSubstr("wav.scp:3: \"bad\""), HasSubstr(cause)));
    EXPECT_EQ(Get("x.ark"), earlier);
    EXPECT_FALSE(Exists("x.scp"));
  }
}

TEST_F(Tools, BadItemsAreSkippedOnRequestUpToALimit) {
  WriteVoices("d", 1, 2);
  Put("wav.scp", "bad absent.wav\n" + Get("d/wav.scp"));
  Ok("compute-features --skip-bad=true --bad-list=bad scp:wav.scp ark:x.ark; compute-features scp,p:wav.scp ark:y.ark");
  EXPECT_EQ(ReadMatrices("ark:x.ark").size(), 2);
  EXPECT_EQ(Get("x.ark"), Get("y.ark"));
  EXPECT_THAT(Get("bad"), testing::StartsWith("bad "));
  EXPECT_THAT(Fails("compute-features --max-bad-fraction=0.3 scp,p:wav.scp ark:z.ark"),
              HasSubstr("1 of 3 items are bad"));
  EXPECT_FALSE(Exists("z.ark"));
}

TEST_F(Tools, AFailureUpAPipeFailsTheToolsBelowIt) {
  WriteVoices("d", 1, 2);
  Put("wav.scp", Get("d/wav.scp") + "bad absent.wav\n");
  EXPECT_THAT(Fails("set +o pipefail; compute-features scp:wav.scp ark:- | copy-feats ark:- ark:x.ark"),
              HasSubstr("incomplete"));
  EXPECT_FALSE(Exists("x.ark"));
}

TEST_F(Tools, AFullDiskIsAnError) {
  WriteVoices("d", 1, 3);
  EXPECT_THAT(Fails("compute-features scp:d/wav.scp ark:/dev/full"), HasSubstr("No space left"));
  EXPECT_THAT(Fails("ulimit -f 8; compute-features scp:d/wav.scp ark:x.ark"), HasSubstr("Make room"));
  EXPECT_EQ(Ok("ls -A | grep -c x.ark || true"), "0\n");
}

TEST_F(Tools, ThreadsChangeNeitherOrderNorBits) {
  WriteVoices("d", 5, 6);
  Ok("for n in 1 5; do compute-features --dither=1 --num-threads=$n scp:d/wav.scp ark:$n.ark; done; cmp 1.ark 5.ark");
}

TEST_F(Tools, ResamplingIsSaidOnce) {
  WriteWav("8k.wav", Tone(440, 1, 8000));
  Put("wav.scp", "a 8k.wav\nb 8k.wav\n");
  EXPECT_EQ(Ok("compute-features scp:wav.scp ark:x.ark 2>&1 | grep -c resampling; feat-to-len ark:x.ark ark,t:-"),
            "1\na 98 \nb 98 \n");
}

}  // namespace
}  // namespace timbre
