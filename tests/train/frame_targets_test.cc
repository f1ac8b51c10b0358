#include "train/data/frame_targets.h"

#include "arch/network_config.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "train/data/chunks.h"

namespace timbre {
namespace {

using Targets = Sandbox;

// The audio is 10000 during a turn and 0 elsewhere, so the sample at a frame's centre shows its target.
TEST_F(Targets, FollowTheAudioThroughSegmentsSpeedsAndRepeats) {
  Wave wave{Vector(48000), 16000};
  std::fill(&wave.samples[16000], &wave.samples[22400], 10000);
  std::fill(&wave.samples[32000], &wave.samples[36800], 10000);
  WriteWav("a.wav", wave);
  Put("wav.scp", "a a.wav\n");
  Put("segments", "long a 0.5 3\nshort a 1.25 1.55\n");
  Put("rttm", "SPEAKER a 1 1 0.4 <NA> <NA> on <NA> <NA>\nSPEAKER a 1 2 0.3 <NA> <NA> on <NA> <NA>\n");
  Put("config",
      "arch = layers\ntype = waveform\nnormalization = none\nlayer = conv channels=1 kernel-time=201 "
      "stride-time=100\nlayer = position name=frames\n");
  const Model model = NetworkConfig::Read("config")->BuildWithoutWeights();
  const DataDir data = DataDir::Read(".", InputKind::kAudio, /*labels_optional=*/true);
  BatchPlan plan{.frames = 16000};
  for (const Utterance& utterance : data.utterances) {
    for (const double speed : {0.8, 1.0, 1.25}) {
      for (const double position : {0.0, 0.3, 0.9}) plan.chunks.push_back({&utterance, 0, speed, position});
    }
  }
  Batch batch = ChunkMaker(data, model.front_end, {}).MakeBatch(plan);
  FrameTargets(data, model).AddTo(batch);

  constexpr int64_t kFrames = (16000 - 201) / 100 + 1;
  ASSERT_EQ(batch.frame_targets.Rows(), 18 * kFrames);
  for (int64_t chunk = 0; chunk < 18; ++chunk) {
    int on = 0;
    for (int64_t frame = 0; frame < kFrames; ++frame) {
      const auto is_on = [&](int64_t step) {
        return batch.features(chunk * 16000 + 100 + 100 * frame + step, 0) > 5000;
      };
      if (is_on(-3) != is_on(3)) continue;  // Resampling blurs an edge.
      EXPECT_EQ(batch.frame_targets(chunk * kFrames + frame, 0), is_on(0) ? 1 : 0) << chunk << " " << frame;
      on += is_on(0) ? 1 : 0;
    }
    EXPECT_GT(on, 10) << chunk;
  }
}

}  // namespace
}  // namespace timbre
