// Features of real speech, against real Kaldi.
#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

class KaldiFeatures : public Sandbox {
 protected:
  void SetUp() override {
    if (RealSpeech().empty()) GTEST_SKIP() << kNoRealSpeech;
    Ok(Format(
        R"(awk -v root="{}/" 'NR % 250 == 0 {{ print $1, root $2 }}' "{}/train/wav.scp" | decode-audio scp:- ark,scp:wav.ark,wav.scp)",
        RealSpeech(), RealSpeech()));
  }

  // The mean absolute difference of ours.ark and theirs.ark.
  static double Difference() {
    const auto ours = ReadMatrices("ark:ours.ark");
    const auto theirs = ReadMatrices("ark:theirs.ark");
    EXPECT_EQ(ours.size(), theirs.size());
    double sum = 0;
    double count = 0;
    for (const auto& [key, matrix] : theirs) {
      const Matrix& other = ours.at(key);
      if (other.Rows() != matrix.Rows() || other.Cols() != matrix.Cols()) return HUGE_VAL;
      for (size_t i = 0; i < matrix.Values().size(); ++i, ++count)
        sum += std::abs(matrix.Values()[i] - other.Values()[i]);
    }
    return sum / count;
  }

  static void ExpectClose(const std::string& type, const std::vector<std::string>& grid, double tolerance) {
    double worst = 0;
    for (const std::string& options : grid) {
      Ok(Format(
          R"(compute-features --type={0} {1} scp:wav.scp ark:ours.ark; "$KALDI"/compute-{0}-feats --dither=0 {1} scp:wav.scp ark:theirs.ark)",
          type, options));
      const double difference = Difference();
      EXPECT_LT(difference, tolerance) << type << " " << options;
      worst = std::max(worst, difference);
    }
    std::cout << Format("{}: {} settings, largest mean absolute difference {:.2g}\n", type, grid.size(), worst);
  }

  static std::vector<std::string> Grid(std::vector<std::string> own) {
    for (const char* window : {"povey", "hamming", "hanning", "rectangular", "sine", "blackman"}) {
      for (const int bins : {23, 40, 80}) {
        for (const char* snip : {"true", "false"})
          own.push_back(Format("--window-type={} --num-mel-bins={} --snip-edges={}", window, bins, snip));
      }
    }
    own.insert(own.end(), {"", "--use-energy=true", "--use-energy=false", "--use-energy=true --raw-energy=false",
                           "--use-energy=true --energy-floor=1e7", "--use-energy=true --htk-compat=true",
                           "--use-energy=false --htk-compat=true", "--low-freq=100 --high-freq=-400",
                           "--low-freq=0 --high-freq=3700", "--preemphasis-coefficient=0", "--remove-dc-offset=false",
                           "--round-to-power-of-two=false", "--frame-length=20 --frame-shift=12.5",
                           "--frame-length=50 --frame-shift=5", "--window-type=blackman --blackman-coeff=0.4",
                           "--vtln-warp=0.9", "--vtln-warp=1.15", "--subtract-mean=true"});
    return own;
  }
};

TEST_F(KaldiFeatures, FilterBanksAgree) { ExpectClose("fbank", Grid({"--use-power=false"}), 1e-4); }

TEST_F(KaldiFeatures, MfccsAgree) {
  ExpectClose("mfcc",
              Grid({"--num-ceps=30 --num-mel-bins=30", "--num-ceps=80 --num-mel-bins=80", "--cepstral-lifter=0"}),
              1e-3);
}

TEST_F(KaldiFeatures, SpectrogramsAgree) {
  ExpectClose("spectrogram", {"", "--raw-energy=false --window-type=hamming"}, 1e-3);
}

TEST_F(KaldiFeatures, SegmentsAgree) {
  Ok(R"(awk '{ print $1 "-a", $1, 0.25, 1.5; print $1 "-b", $1, 1, -1 }' wav.scp >segments
        compute-features --segments=segments scp:wav.scp ark:ours.ark
        "$KALDI"/extract-segments scp:wav.scp segments ark:- | "$KALDI"/compute-fbank-feats --dither=0 ark:- ark:theirs.ark)");
  EXPECT_LT(Difference(), 1e-4);
}

TEST_F(KaldiFeatures, SlidingNormalisationAgrees) {
  Ok("compute-features scp:wav.scp ark:f.ark");
  for (const char* options : {"", "--center=true --cmn-window=300", "--center=true --cmn-window=51 --norm-vars=true",
                              "--cmn-window=40 --min-cmn-window=10 --norm-vars=true"}) {
    Ok(Format(
        R"(apply-cmvn-sliding {0} ark:f.ark ark:ours.ark; "$KALDI"/apply-cmvn-sliding {0} ark:f.ark ark:theirs.ark)",
        options));
    EXPECT_LT(Difference(), 1e-6) << options;
  }
}

TEST_F(KaldiFeatures, VoiceDecisionsAndSelectedFramesAreTheSame) {
  Ok("compute-features --type=mfcc scp:wav.scp ark:f.ark");
  for (const char* options : {"", "--vad-energy-threshold=8 --vad-frames-context=2 --vad-proportion-threshold=0.12",
                              "--vad-energy-mean-scale=0 --vad-energy-threshold=17"}) {
    Ok(Format(R"(compute-vad {0} ark:f.ark ark:vad.ark; "$KALDI"/compute-vad {0} ark:f.ark ark:- | cmp - vad.ark
                 select-voiced-frames ark:f.ark ark:vad.ark ark:x.ark; "$KALDI"/select-voiced-frames ark:f.ark ark:vad.ark ark:- | cmp - x.ark)",
              options));
  }
}

}  // namespace
}  // namespace timbre
