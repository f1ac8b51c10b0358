// Augmentation, stage 7, and egs/custom.
#include <csignal>

#include "base/format.h"
#include "support/recipe.h"
#include "support/samples.h"

namespace timbre {
namespace {

using testing::AllOf;

std::string Custom(const std::string& options) { return R"("$ROOT/egs/custom/run.sh" --nj 1 )" + options + " 2>&1"; }

TEST_F(Recipe, SaysWhenMusanAndRirsWereAbsentAndLetsThemMove) {
  FirstRun();
  EXPECT_THAT(Get("work/RESULTS"), AllOf(HasSubstr("MUSAN"), HasSubstr("RIRS_NOISES")));
  Ok("mkdir -p musan/noise rirs/simulated_rirs");
  WriteWav("musan/noise/hum.wav", Tone(100, 1));
  WriteWav("rirs/simulated_rirs/room.wav", Tone(900, 0.01));
  EXPECT_THAT(Fails(Command("--musan rirs")), HasSubstr("none of the folders"));
  EXPECT_THAT(Log("--musan musan --rirs rirs"), AllOf(HasSubstr("stale"), HasSubstr("noise, reverberation")));
  EXPECT_THAT(Get("work/RESULTS"), Not(HasSubstr("MUSAN")));
  EXPECT_THAT(Ok("mv musan moved;" + Command("--musan moved 2>&1")), Not(HasSubstr("epoch 1 of")));
  Ok("echo 'train.augment-probability = 0.0' >>tiny.conf;" + Command(""));
  EXPECT_THAT(Get("work/RESULTS"), HasSubstr("MUSAN"));
}

TEST_F(Recipe, Stage7TunesWithALargeMarginBesideTheFirstModel) {
  Ok("echo 'large-margin.num-epochs = 1\naverage-best = 2\ntrain.keep-best = 2' >>tiny.conf; sed -i /average-last/d "
     "tiny.conf");
  FirstRun();
  EXPECT_FALSE(Exists("work/exp/default.large-margin"));
  EXPECT_THAT(Log("--stage 7"), HasSubstr("starting by transfer from the given model, with 4 of"));
  EXPECT_THAT(Get("work/exp/default.large-margin/train.conf"),
              AllOf(HasSubstr("--chunk-frames=600\n"), HasSubstr("--margin=0.5\n"), HasSubstr("--speed-factors=1\n"),
                    HasSubstr("--batch-size=4\n")));
  EXPECT_THAT(Get("work/RESULTS"), AllOf(HasSubstr("default/average.mdl"), HasSubstr("large-margin/final.mdl")));
  Log("--stage 8");
  Ok("cd work/exp; nnet-export-onnx default.large-margin/final.mdl - | cmp - default.large-margin/model.onnx");
}

TEST_F(Recipe, Stage8ExportsTheScoredModelAndStartsNoTuning) {
  EXPECT_THAT(FirstRun("--stage 8"), HasSubstr("leaving out stage 7"));
  Ok("cd work/exp; nnet-export-onnx default/average.mdl - | cmp - default/model.onnx");
  EXPECT_THAT(Log("--stage 8"), HasSubstr("export is up to date"));
}

TEST_F(Recipe, FollowsTheContentOfIncludedConfigs) {
  Ok(R"(mkdir parts; grep -E '^(train|valid)' tiny.conf >parts/train.conf; cp "$ROOT/tests/support/layers.config" parts
        echo 'net.include = layers.config' >parts/net.conf
        printf 'train.num-epochs = 1\ninclude = parts/train.conf\ninclude = parts/net.conf\n' >tiny.conf)");
  FirstRun("--stop-stage 3");
  EXPECT_THAT(Get("work/exp/default/train.conf"), AllOf(HasSubstr("--num-epochs=1\n"), HasSubstr("--batch-size=4\n")));
  EXPECT_EQ(Ok("nnet-info --layers work/exp/default"), Ok("nnet-init parts/layers.config - | nnet-info --layers -"));
  EXPECT_THAT(Ok("sed -i s/channels=12/channels=10/ parts/layers.config;" + Command("--stop-stage 3 2>&1")),
              HasSubstr("stale"));
  EXPECT_THAT(Fails("echo 'include = ../tiny.conf' >>parts/net.conf;" + Command("")), HasSubstr("includes itself"));
}

TEST_F(Recipe, ASignalToTheRecipeSavesTheTraining) {
  Ok("echo 'train.chunks-per-utterance = 500\ntrain.log-every = 1steps' >>tiny.conf");
  const std::string log = Fails(Command("--corpus corpus --config tiny.conf") +
                                    " & until grep -qs ^3, work/exp/default/log/train.csv || ! kill -0 $!; do sleep "
                                    "0.01; done; kill $!; wait $!",
                                128 + SIGTERM);
  EXPECT_THAT(log, HasSubstr("stopped by a signal, with a checkpoint"));
  EXPECT_TRUE(Exists("work/exp/default/checkpoint.ckpt"));
}

TEST_F(Recipe, CustomHoldsSpeakersOutAndCrossesSessions) {
  Ok("mv corpus/vox1/wav/* corpus/vox2/dev/aac; mv corpus/vox2/dev/aac 'my voices'; sed -i /valid-utt/d tiny.conf");
  Ok(R"(cd my*; for speaker in *; do mv $speaker/v-1/00001.wav $speaker/v-0/2.WAV; done)");
  Ok(Custom("--corpus my*s --config tiny.conf --work-dir work"));
  EXPECT_THAT(Get("work/RESULTS"), AllOf(HasSubstr("EER"), Not(HasSubstr("optimistic"))));
  // Of each speaker's 6 pairs, one is within a session.
  EXPECT_EQ(Ok("grep -c ' target' work/data/trials/test"), "10\n");
  EXPECT_EQ(Ok("cat work/data/{train,test}/spk2utt | cut -d ' ' -f 1 | sort | uniq -u | wc -l"), "6\n");
  EXPECT_THAT(Ok(Custom("--work-dir work")), Not(HasSubstr("nnet-train")));
}

TEST_F(Recipe, CustomFineTunesFromACsvFileAndOwnsUpToOneSession) {
  Ok("cd corpus; echo path,speaker,start >list.csv; for f in vox*/{wav,dev/aac}/*/*/*; do [[ ! -f $f ]] || echo "
     "$f,$(grep -o 'id[0-9]*' <<<$f),0.1; done >>list.csv");
  WriteFreshModel("start.mdl");
  Put("few.conf", "train.num-epochs = 2\ntrain.batch-size = 4\n");
  EXPECT_THAT(Fails(Custom("--corpus corpus/list.csv --model few.conf --work-dir work") + " | cat >&2"),
              HasSubstr("correct --model"));
  Ok(Custom("--corpus corpus/list.csv --model start.mdl --config few.conf --work-dir work"));
  EXPECT_THAT(Get("work/RESULTS"),
              AllOf(HasSubstr("default.start/start.mdl"), HasSubstr("default/final.mdl"), HasSubstr("optimistic")));
  EXPECT_THAT(Get("work/exp/default/train.conf"), HasSubstr("--preset=fine-tune"));
  EXPECT_THAT(Ok("rm start.mdl;" + Custom("--work-dir work")), Not(HasSubstr("nnet-train")));
}

TEST_F(Recipe, CustomFindsAListWithoutAHeaderAndPrefersMusanToSyntheticNoise) {
  Ok("cd corpus; for f in vox*/{wav,dev/aac}/*/*/*; do [[ ! -f $f ]] || echo $f,$(grep -o 'id[0-9]*' <<<$f); done "
     ">list.csv; echo id,gender >speakers.csv; mkdir -p ../musan/noise");
  WriteWav("musan/noise/hum.wav", Tone(100, 1));
  Put("few.conf", "train.num-epochs = 1\ntrain.batch-size = 4\n");
  EXPECT_THAT(Ok(Custom("--corpus corpus --config few.conf --musan musan --work-dir work --stop-stage 3")),
              AllOf(HasSubstr("speakers.csv, which names no audio"), HasSubstr("noise, simulated rooms"),
                    Not(HasSubstr("synthetic noise"))));
  EXPECT_EQ(Ok("cat work/data/{train,test}/spk2utt | grep -c ^id"), "6\n");
  EXPECT_THAT(Fails(Custom("--work-dir work --model work/exp/default/final.mdl") + " | cat >&2"),
              HasSubstr("Give another --exp"));
}

TEST_F(Recipe, CustomTrainsOnTheSecondChannelFromShardsAndDrawsLongRecordingsOften) {
  Ok("n=0; for f in $(find corpus -name '*.wav' | sort | sed 8q); do mkdir -p calls/$((n / 2));"
     "ffmpeg -nostdin -stream_loop -1 -i $f -t 8 -ac 2 calls/$((n / 2))/$n.wav; n=$((n + 1)); done");
  Put("few.conf",
      "channel = 1\negs = audio\nmin-voiced-frames = 0\ntrain.num-epochs = 1\ntrain.batch-size = 4\n"
      "large-margin.num-epochs = 1\n");
  Ok(Custom("--corpus calls --config few.conf --work-dir work --stop-stage 7"));
  EXPECT_THAT(Get("work/exp/default.large-margin/train.conf"), HasSubstr("--chunks-per-utterance=2\n"));
}

}  // namespace
}  // namespace timbre
