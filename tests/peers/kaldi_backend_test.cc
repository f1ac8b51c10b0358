// PLDA, LDA and the equal error rate against real Kaldi.
#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

class KaldiBackEnd : public Sandbox {
 protected:
  void SetUp() override {
    Population{.speakers = 150, .utterances = 1, .more_utterances = 9, .dim = 40}.Write("train");
    Population{.speakers = 20, .utterances = 1, .more_utterances = 4, .dim = 40, .first_speaker = 500, .scale = 1.3}
        .Write("test");
    WriteAllPairs("test/utt2spk", "labelled");
    Ok("cut -d ' ' -f 1,2 labelled >trials; train-plda ark:train/spk2utt ark:train/x.ark ours;"
       "$KALDI/ivector-compute-plda ark:train/spk2utt ark:train/x.ark theirs");
  }

  // Our tool with one model, and Kaldi's with another or the same.
  static void ExpectSameScores(const std::string& for_us, const std::string& for_kaldi,
                               const std::string& options = "") {
    Ok(
        Format("score-plda {2} {0} trials ark:test/x.ark ark:test/x.ark a; $KALDI/ivector-plda-scoring {2} {1} "
               "ark:test/x.ark ark:test/x.ark trials b",
               for_us, for_kaldi, options));
    EXPECT_LT(LargestScoreError("a", "b"), 1e-4) << for_us << " " << for_kaldi << " " << options;
  }
};

TEST_F(KaldiBackEnd, EachScoresWithTheOthersPlda) {
  Ok("copy-plda --binary=false ours ours.txt; $KALDI/ivector-copy-plda --binary=false theirs theirs.txt; copy-plda "
     "theirs - | cmp - theirs");
  for (const char* model : {"ours", "theirs", "ours.txt", "theirs.txt"}) ExpectSameScores(model, model);
  ExpectSameScores("ours", "theirs");
  ExpectSameScores("ours", "ours", "--normalize-length=false");
  ExpectSameScores("ours", "ours", "--simple-length-normalization=true");
}

TEST_F(KaldiBackEnd, SeveralUtterancesEnrolAlike) {
  Ok("awk 'NR == FNR { speakers[$1]; next } { for (s in speakers) print s, $1 }' test/spk2utt test/utt2spk >trials;"
     "$KALDI/ivector-mean ark:test/spk2utt ark:test/x.ark ark:means ark:counts; average-vectors test/spk2utt "
     "ark:test/x.ark ark:own ark,t:own-counts;"
     "$KALDI/ivector-plda-scoring --num-utts=ark:counts theirs ark:means ark:test/x.ark trials b");
  for (const char* enrolment :
       {"--num-utts=ark:counts ark:means", "--num-utts=own-counts ark:own", "--spk2utt=test/spk2utt ark:test/x.ark"}) {
    Ok(Format("score-plda theirs trials {} ark:test/x.ark a", enrolment));
    EXPECT_LT(LargestScoreError("a", "b"), 1e-4) << enrolment;
  }
}

TEST_F(KaldiBackEnd, AdaptationAndSmoothingAgree) {
  for (const char* options : {"", "--within-covar-scale=0.75 --between-covar-scale=0.25 --mean-diff-scale=0"}) {
    Ok(Format("adapt-plda {0} theirs ark:test/x.ark x; $KALDI/ivector-adapt-plda {0} theirs ark:test/x.ark y",
              options));
    ExpectSameScores("x", "y");
  }
  Ok("copy-plda --smoothing=0.1 theirs x; $KALDI/ivector-copy-plda --smoothing=0.1 theirs y");
  ExpectSameScores("x", "y");
}

TEST_F(KaldiBackEnd, LdaAgreesButForSigns) {
  for (const char* options : {"--dim=12", "--dim=40 --total-covariance-factor=0.3"}) {
    Ok(
        Format("train-lda {0} ark:train/x.ark ark:train/utt2spk x; $KALDI/ivector-compute-lda {0} ark:train/x.ark "
               "ark:train/utt2spk y;"
               "transform-vectors --transform=x --length=root-of-dim ark:test/x.ark ark:a;"
               "$KALDI/ivector-transform y ark:test/x.ark ark:- | $KALDI/ivector-normalize-length ark:- ark:b",
               options));
    const auto theirs = ReadVectors("ark:b");
    auto ours = ReadVectors("ark:a");
    const Vector first = ours.begin()->second;
    for (auto& [key, vector] : ours) {
      for (size_t i = 0; i < first.size(); ++i) vector[i] *= first[i] * theirs.begin()->second[i] < 0 ? -1 : 1;
      EXPECT_LT(MaxDifference(vector, theirs.at(key)), 1e-4) << key;
    }
  }
}

TEST_F(KaldiBackEnd, ComputeEerPrintsTheSame) {
  Ok("score-cosine labelled ark:test/x.ark ark:test/x.ark - | paste - labelled | awk '{ print $3, $6 }' >scored");
  for (const char* lines : {"cat scored", "sed 40q scored", "sed 333q scored", "sed 's/^/-/; s/--//' scored"})
    EXPECT_EQ(Ok(Format("{} | compute-eer -", lines)), Ok(Format("{} | $KALDI/compute-eer -", lines))) << lines;
}

}  // namespace
}  // namespace timbre
