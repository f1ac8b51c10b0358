// Networks that read a waveform, and that give or learn a value for each frame.
#include "base/random.h"
#include "graph/model.h"
#include "support/training.h"

namespace timbre {
namespace {

// waveform.config reads 41 samples every 8, then 5 of those every 5, then 8 of those every 4 from 2 before the start.
constexpr double kFirstSeconds = (41 / 2.0 + 8 * 2 + 40 * (3.5 - 2)) / 16000;
constexpr double kShiftSeconds = 8 * 5 * 4 / 16000.0;
constexpr double kSlotSeconds = 0.25;
constexpr int kSlots = 12;

// Whether the high tone (0) or the low one (1) sounds in a slot of a recording. Both may, or neither.
bool Sounds(const std::string& key, int slot, int tone) { return Random(key, slot, tone).Below(2) == 0; }

// A data directory of 3 s recordings with an rttm, and no utt2spk.
void WriteTones(const std::string& dir, int count) {
  Ok("mkdir " + dir);
  std::string scp;
  std::string rttm;
  for (int i = 0; i < count; ++i) {
    const std::string key = Format("{}{}", dir, i);
    Wave wave{{}, 16000};
    Random noise(key);
    for (int slot = 0; slot < kSlots; ++slot) {
      Vector samples(4000);
      for (float& sample : samples) sample = static_cast<float>(100 * noise.Gaussian());
      for (int tone = 0; tone < 2; ++tone) {
        if (!Sounds(key, slot, tone)) continue;
        std::ranges::transform(samples, Tone(tone == 0 ? 3000 : 400, kSlotSeconds).samples, samples.begin(),
                               std::plus());
        rttm += Format("SPEAKER {} 1 {} {} <NA> <NA> {} <NA> <NA>\n", key, slot * kSlotSeconds, kSlotSeconds,
                       tone == 0 ? "high" : "low");
      }
      wave.samples.insert(wave.samples.end(), samples.begin(), samples.end());
    }
    WriteWav(Format("{}/{}.wav", dir, i), wave);
    scp += Format("{} {}/{}.wav\n", key, dir, i);
  }
  Put(dir + "/wav.scp", scp);
  Put(dir + "/rttm", rttm);
}

// The share of frames in a table of outputs for which both tones are right.
double Accuracy(const std::string& rspecifier) {
  double right = 0;
  double frames = 0;
  for (const auto& [key, logits] : ReadMatrices(rspecifier)) {
    for (int64_t frame = 0; frame < logits.Rows(); ++frame, ++frames) {
      const auto slot = static_cast<int>((kFirstSeconds + frame * kShiftSeconds) / kSlotSeconds);
      right += (logits(frame, 0) > 0) == Sounds(key, slot, 0) && (logits(frame, 1) > 0) == Sounds(key, slot, 1) ? 1 : 0;
    }
  }
  return right / frames;
}

class Frames : public Sandbox {
 protected:
  void SetUp() override {
    WriteTones("train", 8);
    WriteTones("valid", 3);
    Ok(R"(cp "$ROOT/tests/support/waveform.config" .; nnet-init waveform.config init.mdl)");
  }

  static std::string Train(const std::string& options, const std::string& arguments = "init.mdl train exp") {
    return Format(
        "nnet-train --device=cpu --precision=fp32 --num-threads=1 --batch-size=8 --chunk-frames=8000 "
        "--chunks-per-utterance=20 --learning-rate=0.02 --num-epochs=5 {} {}",
        options, arguments);
  }
};

TEST_F(Frames, AWaveformNetworkLearnsAnRttmAndRunsInBothExecutors) {
  EXPECT_THAT(Ok(Train("--frame-weight=1 --valid-data=valid") + " 2>&1"),
              testing::ContainsRegex("epoch 5 of 5: .*validation loss 0.0.*accuracy (9|100)"));
  EXPECT_THAT(Model::Read("exp/final.mdl").frame_labels, ElementsAre("high", "low"));
  Ok("nnet-compute --precision=fp32 --executor=engine exp/final.mdl scp:valid/wav.scp ark:engine.ark");
  Ok("nnet-compute --precision=fp32 --executor=libtorch exp/final.mdl scp:valid/wav.scp ark:torch.ark");
  Ok("nnet-compute --precision=bf16 exp/final.mdl scp:valid/wav.scp ark:narrow.ark");
  EXPECT_GT(Accuracy("ark:engine.ark"), 0.95);
  EXPECT_GT(Accuracy("ark:narrow.ark"), 0.95);
  for (const auto& [key, logits] : ReadMatrices("ark:engine.ark")) {
    EXPECT_EQ(logits.Rows(), (((48000 - 41) / 8 + 1 - 5) / 5 + 1 + 4 - 8) / 4 + 1);
    EXPECT_LT(MaxDifference(logits.Values(), ReadMatrices("ark:torch.ark").at(key).Values()), 1e-3);
  }
  Ok("nnet-prune --keep=0.75 --multiple=1 exp/final.mdl small.mdl; nnet-compute small.mdl scp:valid/wav.scp "
     "ark:small.ark");
}

TEST_F(Frames, TheModelKnowsWhenItsFramesLie) {
  const Model model = Model::Read("init.mdl");
  EXPECT_DOUBLE_EQ(model.TimesOf(model.graph.Position({})).first_seconds, kFirstSeconds);
  EXPECT_THAT(Ok("nnet-info init.mdl"), HasSubstr("frame_times.frames.shift_seconds: 0.01\n"));
  // Frames of 25 ms every 10, of which a convolution reads 3 that are 2 apart.
  Put("fbank.config",
      "arch = layers\nlayer = conv channels=2 kernel-time=3 dilation-time=2\nlayer = position name=f\n");
  Ok("nnet-init fbank.config fbank.mdl");
  const Model fbank = Model::Read("fbank.mdl");
  EXPECT_DOUBLE_EQ(fbank.TimesOf(fbank.graph.Position({})).first_seconds, 0.0125 + 0.02);
}

TEST_F(Frames, SilenceHasFramesButFramesAreNoEmbedding) {
  WriteWav("silence.wav", {Vector(16000), 16000});
  Ok("nnet-compute init.mdl 'scp:echo a silence.wav |' ark:x.ark");
  EXPECT_EQ(ReadMatrices("ark:x.ark").at("a").Cols(), 2);
  for (const char* command :
       {"nnet-extract-xvector init.mdl scp:valid/wav.scp ark:-", "verify-speaker init.mdl valid/0.wav valid/1.wav"})
    EXPECT_THAT(Fails(command), HasSubstr("Use nnet-compute"));
  WriteWav("short.wav", Tone(400, 0.005));
  EXPECT_THAT(Fails("nnet-compute init.mdl 'scp:echo a short.wav |' ark:-"), HasSubstr("too short: 80 frames"));
}

TEST_F(Frames, SpeakersAndFramesAreLearntTogether) {
  Put("both.config",
      Get("waveform.config") + "layer = pool input=trunk\nlayer = linear channels=4\nlayer = position name=far\n");
  Ok("nnet-init both.config both.mdl; awk '{ print $1, NR % 2 }' train/wav.scp >train/utt2spk");
  EXPECT_THAT(Ok(Train("--frame-weight=1 --label-weight=0.01", "both.mdl train exp") + " 2>&1"),
              testing::ContainsRegex("accuracy .*frame-targets loss"));
  Ok("nnet-compute --position=frames exp/final.mdl scp:valid/wav.scp ark:frames.ark");
  EXPECT_GT(Accuracy("ark:frames.ark"), 0.9);
  Ok("nnet-extract-xvector --precision=fp32 --executor=engine exp/final.mdl scp:valid/wav.scp ark:a.ark");
  Ok("nnet-extract-xvector --precision=fp32 --executor=libtorch exp/final.mdl scp:valid/wav.scp ark:b.ark");
  EXPECT_GT(LowestCosine("ark:a.ark", "ark:b.ark"), 0.99999);
}

TEST_F(Frames, TargetsThatDoNotFitAreRefused) {
  Ok("awk '{ print $1, NR % 2 }' train/wav.scp >train/utt2spk");
  EXPECT_THAT(Fails(Train(""), 2), HasSubstr("--frame-weight=1"));
  EXPECT_THAT(Fails(Train("--frame-weight=1 --spec-augment-probability=1"), 2), HasSubstr("reads a waveform"));
  Ok(Train("--frame-weight=1 --max-steps=1", "init.mdl train begun"));
  Ok("sed -i 1d train/rttm");
  EXPECT_THAT(Fails(Train("--frame-weight=1", "init.mdl train begun")), HasSubstr("cannot resume"));
  Ok("sed -i '1s/high\\|low/hum/' train/rttm");
  EXPECT_THAT(Fails(Train("--frame-weight=1")), HasSubstr("has 3 names, but the network gives 2"));
  EXPECT_THAT(Fails(Train("--frame-weight=1", "begun/final.mdl train exp")), HasSubstr("has the name \"hum\""));
  Ok("sed -i s/train/other/ train/rttm");
  EXPECT_THAT(Fails(Train("--frame-weight=1")), HasSubstr("names none of the recordings"));
}

}  // namespace
}  // namespace timbre
