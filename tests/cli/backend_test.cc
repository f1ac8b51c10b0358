// The tools from embeddings to figures.
#include "base/format.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

using testing::AllOf;

class BackEndTools : public Sandbox {
 protected:
  void SetUp() override {
    Population{}.Write("train");
    Population{.speakers = 12, .first_speaker = 100}.Write("test");
    WriteAllPairs("test/utt2spk", "trials");
  }
};

TEST_F(BackEndTools, TooFewOrDegenerateVectorsAreRegularisedOrRefused) {
  const std::string plda =
      "train-plda d/spk2utt ark:d/x.ark plda 2>&1; score-plda plda d/trials ark:d/x.ark ark:d/x.ark scores";
  const std::string lda =
      "train-lda --dim=8 ark:d/x.ark d/utt2spk lda 2>&1; score-cosine --transform=lda d/trials ark:d/x.ark ark:d/x.ark "
      "scores";
  const auto expect = [&](Population population, const std::string& change, const std::string& warning) {
    population.between = 4;
    population.Write("d");
    WriteAllPairs("d/utt2spk", "d/trials");
    Ok(Format("copy-vector ark:d/x.ark ark,t:- | awk '{} {{ print }}' >d/t; mv d/t d/x.ark", change));
    for (const std::string& command : {plda, lda}) {
      EXPECT_THAT(Ok(command), AllOf(HasSubstr("WARNING"), HasSubstr(warning)));
      EXPECT_LT(NumberAfter(Ok("compute-metrics d/trials scores"), "EER"), 5);
    }
  };
  expect({.speakers = 5, .utterances = 3, .dim = 32}, "", "5 speakers differ in only 4");
  expect({.speakers = 20}, "{ $3 = 7 }", "no variance in 1 of 8 directions");
  expect({.speakers = 20, .utterances = 1, .more_utterances = 4}, "", "4 of the 20 speakers have one utterance");
  expect({.speakers = 20}, "NR == 1 { first = substr($0, 5) } NR == 2 { $0 = $1 first }", "1 vectors repeat");

  Population{.utterances = 1}.Write("d");
  for (const char* command : {"train-plda d/spk2utt ark:d/x.ark out", "train-lda ark:d/x.ark d/utt2spk out"})
    EXPECT_THAT(Fails(command), HasSubstr("It takes speakers with two or more"));
  Ok("awk '{ print $1, \"[ 1 2 ]\" }' train/utt2spk >same.ark");
  EXPECT_THAT(Fails("train-plda train/spk2utt ark:same.ark out"), HasSubstr("all vectors of a speaker are the same"));
  EXPECT_THAT(Fails("train-whitening ark:same.ark out"), HasSubstr("two different vectors"));
  EXPECT_THAT(Fails("train-plda train/utt2spk ark:train/x.ark out"), HasSubstr("as in spk2utt"));
  EXPECT_THAT(Fails("train-plda test/spk2utt ark:train/x.ark out"), HasSubstr("no vector for 72 of its utterances"));
  EXPECT_FALSE(Exists("out"));
}

TEST_F(BackEndTools, ATrialScoresTheSameAloneAndOnAnyThreads) {
  Ok("train-plda train/spk2utt ark:train/x.ark plda; cp test/x.ark copy.ark; sed -n 777p trials >one");
  for (const char* tool : {"score-cosine", "score-plda plda"}) {
    const std::string score = Format("{} --cohort=ark:train/x.ark --cohort-top=20 ", tool);
    EXPECT_EQ(Ok(score + "--num-threads=3 trials ark:test/x.ark ark:test/x.ark - | sed -n 777p"),
              Ok(score + "--num-threads=1 one ark:test/x.ark ark:copy.ark -"));
  }
}

TEST_F(BackEndTools, SNormFollowsItsFormula) {
  // Against the cohort, a scores 1, 0 and -1, and b scores 0.6, 0.8 and -0.6.
  Put("v.ark", "a [ 1 0 ]\nb [ 3 4 ]\n");
  Put("cohort.ark", "x [ 1 0 ]\ny [ 0 1 ]\nz [ -1 0 ]\n");
  const std::string score = "echo a b | score-cosine --cohort=ark:cohort.ark - ark:v.ark ark:v.ark - ";
  EXPECT_NEAR(NumberAfter(Ok(score + "--cohort-top=2 --write-cohort-means=means --write-magnitudes=lengths"), "a b"),
              ((0.6 - 0.5) / 0.5 + (0.6 - 0.7) / 0.1) / 2, 1e-5);
  EXPECT_EQ(Get("means") + Get("lengths"), "a 0.5\nb 0.7\na 1\nb 5\n");
  Put("cohort.ark", "x [ 1 0 ]\ny [ 1 0 ]\n");
  EXPECT_THAT(Fails(score), HasSubstr("all score the same"));
}

TEST_F(BackEndTools, EnrolmentWithSeveralUtterancesAveragesTheirDirections) {
  Put("v.ark", "a [ 10 0 ]\nb [ 0 1 ]\nt [ 1 1 ]\n");
  EXPECT_NEAR(NumberAfter(Ok("echo s t | score-cosine --spk2utt=<(echo s a b) - ark:v.ark ark:v.ark -"), "s t"), 1,
              1e-6);
  EXPECT_THAT(Fails("echo r t | score-cosine --spk2utt=<(echo s a b) - ark:v.ark ark:v.ark -"),
              HasSubstr("speaker \"r\""));
}

TEST_F(BackEndTools, CalibrationWithQualitiesBringsCllrToItsMinimum) {
  Ok("score-cosine --write-magnitudes=lengths trials ark:test/x.ark ark:test/x.ark cosine; train-plda train/spk2utt "
     "ark:train/x.ark plda;"
     "score-plda plda trials ark:test/x.ark ark:test/x.ark - | sort -r >plda.scores; awk '{ print $1, 3 }' lengths "
     ">utt2dur");
  const std::string qualities = " --magnitudes=lengths --durations=utt2dur ";
  Ok("train-calibration" + qualities + "trials cosine plda.scores c; apply-calibration" + qualities +
     "c trials cosine plda.scores llr");
  const std::string figures = Ok("compute-metrics --llr trials llr");
  EXPECT_NEAR(NumberAfter(figures, "\nCllr"), NumberAfter(figures, "minCllr"), 0.04);
  EXPECT_THAT(Fails("apply-calibration c trials cosine plda.scores -"), HasSubstr("trained with --durations"));
  EXPECT_THAT(Fails("apply-calibration" + qualities + "c trials cosine -"), HasSubstr("trained on 2 score files"));
  EXPECT_THAT(Fails("apply-calibration plda trials cosine -"), HasSubstr("not a calibration"));
  EXPECT_THAT(Fails("grep nontarget trials | train-calibration - cosine c"), HasSubstr("both kinds"));
  EXPECT_THAT(Ok("awk '{ print $1, $2, ($3 == \"target\") }' trials | train-calibration trials - c 2>&1"),
              HasSubstr("Regularised"));
}

TEST_F(Sandbox, MetricsGiveThresholdsAndBreakdowns) {
  // Non-targets score 1 to 100, and targets 91.5 to 110.5. The odd ones are by a speaker of the other kind.
  Ok("for i in {1..100}; do echo a n$i nontarget >>trials; echo a n$i $i >>scores; echo n$i $((i % 2)) >>kind; done;"
     "for i in {91..110}; do echo a t$i target >>trials; echo a t$i $i.5 >>scores; echo t$i 0 >>kind; done; echo a 0 "
     ">>kind");
  const Outcome outcome = Shell("compute-metrics --false-accept-rate=0.05 --by=kind trials scores");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\nat threshold 95.25: misses 20.000%  false accepts 5.000%"),
                                 HasSubstr("\n0: at threshold 95.25: misses 20.000%  false accepts 6.000%"),
                                 HasSubstr("\n0/1: at threshold 95.25: misses n/a  false accepts 4.000%")));
  EXPECT_THAT(outcome.err, HasSubstr("only 5 false accepts"));
  EXPECT_THAT(Fails("compute-metrics --false-accept-rate=0.001 trials scores"), HasSubstr("cannot support"));
  EXPECT_THAT(Fails("grep nontarget trials | compute-metrics - scores"), HasSubstr("0 targets"));
  // A ratio of 1 for every trial carries no information: one bit.
  EXPECT_THAT(Ok("awk '{ $3 = 0 } 1' scores | compute-metrics --llr trials -"),
              HasSubstr("Cllr 1.0000  minCllr 1.0000  actDCF 1.0000"));
}

TEST_F(Sandbox, IntervalsDrawSpeakersAndNotTrials) {
  // 5 of 20 speakers miss all their 50 trials. Draws of speakers are binomial, with 2.5% and 97.5% points of 2 and 9.
  Ok("for s in {1..20}; do for u in {1..50}; do echo $s-$u $s >>utt2spk; echo $s $s-$u target $((s > 5));"
     "echo $((s % 20 + 1)) $s-$u nontarget 0; done; done >all; cut -d ' ' -f 1-3 all >trials; cut -d ' ' -f 1,2,4 all "
     ">scores");
  const std::string figures = Ok("compute-metrics --threshold=0.5 --bootstrap=1000 --utt2spk=utt2spk trials scores");
  const std::string misses = figures.substr(figures.rfind("misses"));
  EXPECT_NEAR(NumberAfter(misses, "misses"), 7.5, 2.5);
  EXPECT_NEAR(NumberAfter(misses, " to "), 45, 5);
}

TEST_F(Sandbox, ComputeEerIsFairToTies) {
  EXPECT_EQ(Ok("printf '%s target\\n' 1 1 2 2 | cat - <(printf '%s nontarget\\n' 0 0 1 1) | compute-eer -"), "25");
  EXPECT_EQ(Ok("printf '3 %s\\n' target target target nontarget | compute-eer -"), "50");
  EXPECT_THAT(Fails("echo 1 target | compute-eer -"), HasSubstr("0 non-targets"));
  EXPECT_THAT(Fails("echo nan target | compute-eer -"), HasSubstr(":1:"));
}

TEST_F(Sandbox, CavgFollowsNistsFormula) {
  // x misses one of its two, and falsely takes z's only one: (0.5 * 1/2 + 0.25 * 1) / 3.
  Put("utt2lang", "a x\nb x\nc y\nd z\n");
  Put("scores", "x a 1\nx b -1\nx c -2\nx d 3\ny a -2\ny b -2\ny c 2\ny d -2\nz a -2\nz b -2\nz c -2\nz d 2\n");
  EXPECT_THAT(Ok("compute-cavg utt2lang scores"),
              HasSubstr("Cavg 0.1667  minCavg 0.0833 (p-target 0.5)  accuracy 75.00%"));
  EXPECT_THAT(Fails("sed 1d scores | compute-cavg utt2lang -"), HasSubstr("\"x a\""));
}

TEST_F(Sandbox, TheClassifierNamesNewUtterancesOfItsLabels) {
  Population{.speakers = 4, .utterances = 40, .dim = 16, .between = 1.5}.Write("all");
  Population{.speakers = 4, .utterances = 10, .dim = 16, .between = 1.5}.Write("few");
  Ok("train-classifier ark:few/x.ark few/utt2spk c; classify-vectors --write-scores=scores c ark:all/x.ark labels");
  EXPECT_EQ(Ok("cut -d ' ' -f 1,2 labels"), Get("all/utt2spk"));
  EXPECT_LT(NumberAfter(Ok("compute-cavg all/utt2spk scores"), "Cavg"), 0.02);
  EXPECT_THAT(Fails("sed 's/ .*/ one/' few/utt2spk | train-classifier ark:few/x.ark - c"), HasSubstr("at least two"));
}

// With so many speakers, only some utterances are held against all of them.
TEST_F(Sandbox, PlantedLabelErrorsAreFoundAmongManySpeakers) {
  Population{.speakers = 700, .utterances = 8, .dim = 128, .between = 2, .skewed = false}.Write("d");
  Ok(R"(sed -i 's/^s3-0 .*/s3-0 s650/; s/^\(s7-[0-3]\) .*/\1 twin/' d/utt2spk)");
  EXPECT_THAT(
      Ok("find-label-errors ark:d/x.ark d/utt2spk -"),
      testing::MatchesRegex("duplicate (twin s7|s7 twin) [0-9. ]+\nmislabelled s3-0 s650 [-0-9.]+ s3 [0-9.]+\n"));
}

TEST_F(Sandbox, PlantedLabelErrorsAreFoundAndNoOthers) {
  Population{.speakers = 30, .utterances = 10, .dim = 96, .between = 1.5}.Write("d");
  EXPECT_EQ(Ok("find-label-errors ark:d/x.ark d/utt2spk -"), "");
  Ok("sed -i 's/^s3-0 .*/s3-0 s4/; s/^\\(s7-[0-4]\\) .*/\\1 twin/' d/utt2spk; copy-vector ark:d/x.ark ark,t:- | grep "
     "-v '^s9-[1-9]' >x.txt;"
     "sed -i 's/^s9-0 .*/s9-0 s1/' d/utt2spk");
  EXPECT_THAT(Ok("find-label-errors ark:x.txt d/utt2spk -"),
              testing::MatchesRegex(
                  "duplicate twin s7 [0-9. ]+\nmislabelled s3-0 s4 [-0-9.]+ s3 [0-9.]+\noutlier s9-0 s1 [-0-9.]+\n"));
}

TEST_F(BackEndTools, TheReportNeedsNoOtherFileAndKeepsNamesAsText) {
  Ok("copy-vector ark:test/x.ark ark,t:x.txt; sed -i 's/s100/<b>\\&/g' x.txt trials test/utt2spk; score-cosine trials "
     "ark:x.txt ark:x.txt \"'<i>\"");
  Put("train.csv", "step,epoch,loss,valid_loss\n1,0.5,3,\n2,1,2,2.5\n");
  const std::string page =
      Ok("write-report '--title=<script>' --train-log=train.csv --vectors=ark:x.txt --utt2spk=test/utt2spk trials "
         "\"'<i>\" -");
  EXPECT_THAT(page, AllOf(HasSubstr("DET curves"), HasSubstr("Score histograms"), HasSubstr("Training curves"),
                          HasSubstr("Embedding map"), HasSubstr("Worst errors"), HasSubstr("&#60;b&#62;&#38;-0")));
  for (const char* absent : {"<script", "<b>", "'<i>", "src=", "href=", "nan", "inf"})
    EXPECT_EQ(page.find(absent), std::string::npos) << absent;
}

TEST_F(Sandbox, TheReportOpensWithTheBestScoresAndPlaysTheWorstErrors) {
  Put("trials", "a b target\nc d nontarget\n");
  Put("right", "a b 1\nc d 0\n");
  Put("wrong", "a b 0\nc d 1\n");
  Put("segments", "a r 1 2.5\nb r 3 -1\nc piped 0 1\nd gone 0 1\n");
  Put("wav.scp", "r it's #1.wav\npiped touch ran |\ngone gone.wav\n");
  Ok(R"(touch "it's #1.wav"; mkdir out; echo Last. >notes; echo First. >summary
        write-report --name=good --name=bad --notes=notes --summary=summary --wav-scp=wav.scp --segments=segments trials right wrong out/page.html)");
  EXPECT_THAT(Get("out/page.html"),
              testing::ContainsRegex("is 0.00%, by good.*First.*DET curves.*Worst errors of bad.*Last"));
  EXPECT_EQ(Ok("grep -o \"src='[^']*\" out/page.html"),
            "src='../it%27s%20%231.wav#t=1.000,2.500\nsrc='../it%27s%20%231.wav#t=3.000\n");
  EXPECT_FALSE(Exists("ran"));
  EXPECT_THAT(Fails("write-report --name=good trials right wrong -", 2), HasSubstr("once for each"));
}

}  // namespace
}  // namespace timbre
