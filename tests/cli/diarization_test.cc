#include "base/format.h"
#include "base/random.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

using testing::AllOf;

std::string Line(const char* speaker, double start, double end, const char* recording = "r") {
  return Format("SPEAKER {} 1 {:.3f} {:.3f} <NA> <NA> {} <NA> <NA>\n", recording, start, end - start, speaker);
}

using Der = Sandbox;

TEST_F(Der, CountsEachKindOfErrorUnderTheBestMapping) {
  // Of 22 s: b is missed for 2 under a, there is a false alarm of 1, and y has 3 of a's.
  Put("ref", Line("a", 0, 12) + Line("b", 10, 20));
  Put("hyp", Line("x", 0, 7) + Line("y", 7, 21));
  EXPECT_THAT(Ok("compute-der --per-recording ref hyp"),
              AllOf(HasSubstr("DER 27.27%  missed 9.09%  false alarm 4.55%  confusion 13.64%"), HasSubstr("x=a y=b")));
  EXPECT_NEAR(NumberAfter(Ok("compute-der --json ref hyp"), "\"jer\":"), 50 * (5.0 / 12 + 4.0 / 14), 1e-9);
  EXPECT_NEAR(NumberAfter(Ok("compute-der --json --ignore-overlaps=true --collar=0.5 ref hyp"), "\"der\":"),
              100 * (2.5 + 0.5) / (9 + 7), 1e-9);
  EXPECT_THAT(Ok("compute-der --uem=<(echo r 1 0 7) ref hyp"), HasSubstr("DER 0.00%"));
  EXPECT_THAT(Ok("compute-der ref /dev/null"), HasSubstr("DER 100.00%"));
  // The greedy mapping would take x for a, and get 5 s right instead of 8.
  Put("ref", Line("a", 0, 9) + Line("b", 9, 13));
  Put("hyp", Line("y", 0, 4) + Line("x", 4, 13));
  EXPECT_THAT(Ok("compute-der ref hyp"), HasSubstr("DER 38.46%"));
}

TEST_F(Der, TakesRttmAsItIsSavedAndNamesMistakes) {
  Put("ref", Line("<b>", 0, 12) + Line("b", 10, 20));
  Put("hyp", Line("x", 0, 7) + Line("y", 7, 21));
  Ok(R"(printf '\xef\xbb\xbf;; a comment\r\nSPKR-INFO r 1 <NA> <NA> <NA> unknown b <NA>\r\n\r\n' >odd; sed 's/ /\t/g; s/$/\r/' ref | tac >>odd)");
  EXPECT_EQ(Ok("compute-der odd hyp"), Ok("compute-der --report=page ref hyp"));
  EXPECT_THAT(Get("page"), AllOf(HasSubstr("&#60;b&#62; 0.00 to 12.00 s"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(Fails("sed 's/ r / r.wav /' hyp | compute-der ref -"), HasSubstr("Use the same names"));
  EXPECT_THAT(Fails("sed '2s/ y / y 2 /; 2s/ <NA>$//' hyp | compute-der ref -"), HasSubstr(":2: a line of RTTM"));
  EXPECT_THAT(Fails("sed 's/14.000/-1/' hyp | compute-der ref -"), HasSubstr("before its start"));
  EXPECT_THAT(Fails("compute-der /dev/null hyp"), HasSubstr("empty"));
}

TEST_F(Der, VbxsPublishedFiguresAreReached) {
  const std::string dir = Source("../shared/data/vbx-es2005a");
  if (!Exists(dir)) GTEST_SKIP() << "needs vbx-es2005a in ../shared/data";
  std::filesystem::create_directory_symlink(dir, "d");
  const std::string score = "compute-der --collar=0.25 --ignore-overlaps=true d/ref.rttm ";
  EXPECT_THAT(Ok(score + "d/vbx.rttm"), HasSubstr("DER 7.06%"));
  EXPECT_NEAR(NumberAfter(Ok(score + "d/vbx.rttm"), "JER"), 29.99, 0.05);  // VBx's scorer rounds to frames of 10 ms.
  Ok("transform-vectors --mean=d/mean1.vec --length=one ark:d/xvector.ark ark:- | transform-vectors "
     "--transform=d/lda.mat ark:- ark:- |"
     "cluster-windows --mean=d/mean2.vec --plda=d/plda d/segments ark:- found");
  EXPECT_LE(NumberAfter(Ok(score + "found"), "DER"), 7.5);
}

class Diarization : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("d", 3, 8);
    WriteFreshModel("m", std::string(kTinyNetwork) + " --set=normalization=none");
    Ok("make-conversations --num-conversations=2 --seconds=15 --max-speakers=3 --max-turn-seconds=3 d c");
  }
};

TEST_F(Diarization, OneCommandGivesWhatItsStepsGiveOnAnyThreads) {
  Ok("detect-speech scp:c/wav.scp speech; make-windows speech windows; nnet-extract-xvector --segments=windows m "
     "scp:c/wav.scp ark:x.ark");
  const std::string steps = Ok("cluster-windows --num-speakers=2 --speech=speech windows ark:x.ark -");
  EXPECT_THAT(steps, HasSubstr("speaker2"));
  EXPECT_EQ(Ok("diarize --num-speakers=2 --num-threads=3 m scp:c/wav.scp -"), steps);
  EXPECT_EQ(Ok("diarize --num-speakers=2 --num-threads=1 --segments=speech m scp:c/wav.scp -"), steps);
  EXPECT_THAT(Ok("diarize --speech-rttm=c/ref.rttm m scp:c/wav.scp - | compute-der c/ref.rttm -"),
              HasSubstr("missed 0.00%  false alarm 0.00%"));

  Ok("copy-vector ark:x.ark ark,t:- | awk 'NR == 5 { $4 = \"nan\" } 1' >nan.ark");
  EXPECT_THAT(Ok("cluster-windows windows ark:nan.ark out 2>&1"),
              testing::ContainsRegex("1 of its [0-9]+ windows are left out"));
  EXPECT_THAT(Fails("sed 1d nan.ark | cluster-windows windows ark:- out"), HasSubstr("has no entry"));
}

TEST_F(Diarization, ConversationsAreSeededAndHideChangesOfSpeaker) {
  Ok("make-conversations --num-conversations=2 --seconds=15 --max-speakers=3 --max-turn-seconds=3 d again; diff -r "
     "c/wav again/wav");
  EXPECT_EQ(Ok("cut -d ' ' -f 2,8 c/ref.rttm | sort -u | cut -d ' ' -f 1 | uniq -c | awk '{ print $1 }'"), "2\n3\n");
  EXPECT_EQ(Ok("awk '$5 < 1 || $5 > 3 || $2 $8 == last; { last = $2 $8 }' c/ref.rttm"), "");
  EXPECT_LT(std::stoi(Ok("wc -l <c/speech.segments")), std::stoi(Ok("wc -l <c/ref.rttm")));
}

TEST_F(Diarization, SilenceAndScrapsGiveASensibleRttm) {
  Wave hiss{Vector(48000), 16000};
  WriteWav("zeros.wav", hiss);
  Random random("hiss");
  for (float& sample : hiss.samples) sample = static_cast<float>(200 * random.Gaussian());
  WriteWav("hiss.wav", hiss);
  for (size_t i = 0; i < hiss.samples.size(); ++i) hiss.samples[i] *= i / 8000 % 2 == 0 ? 30 : 1;
  WriteWav("bursts.wav", hiss);
  WriteWav("click.wav", Tone(440, 0.005));
  for (const char* file : {"zeros.wav", "hiss.wav", "bursts.wav", "click.wav"})
    EXPECT_EQ(Ok(Format("diarize m {} -", file)), "");
  for (const double end : {0.5, 0.02})
    EXPECT_EQ(Ok(Format("echo k s0-0 0 {} | diarize --segments=- m d/s0-0.wav -", end)),
              Line("speaker1", 0, end, "s0-0"));
  EXPECT_EQ(Ok("echo k zeros 1 -1 | diarize --segments=- m zeros.wav -"), Line("speaker1", 1, 3, "zeros"));
  EXPECT_THAT(Fails("echo k zeros 1 9 | diarize --segments=- m zeros.wav -"), HasSubstr("zeros.wav"));
  EXPECT_THAT(Fails("echo k other 0 1 | diarize --segments=- m zeros.wav -"), HasSubstr("Use the audio's names"));
}

TEST_F(Diarization, DetectedSpeechStopsAtDigitalSilence) {
  // The gaps of built conversations are zeros, some shorter than a pause that is bridged.
  Ok(R"(detect-speech scp:c/wav.scp - | awk '{ print "SPEAKER", $2, 1, $3, $4 - $3, "<NA> <NA> x" }' >found)");
  const std::string figures = Ok("compute-der c/ref.rttm found");
  EXPECT_LT(NumberAfter(figures, "false alarm"), 0.1);
  EXPECT_LT(NumberAfter(figures, "missed"), 10);
}

TEST_F(Diarization, EnrolledSpeakersGetTheirNames) {
  Ok("enroll-speakers --speaker=first m d/s0-0.wav g; enroll-speakers --speaker=speaker1 m d/s1-0.wav g");
  const std::string diarize = "diarize --gallery=g --num-speakers=1 m d/s0-0.wav - ";
  EXPECT_THAT(Ok(diarize + "--name-threshold=0.5"), HasSubstr(" first "));
  EXPECT_THAT(Ok(diarize + "--name-threshold=1.1"), HasSubstr(" speaker2 "));
}

TEST_F(Diarization, TheRecipeTakesRecordingsOrBuildsThem) {
  const std::string run = R"("$ROOT/egs/diarization/run.sh" --nj 1 )";
  EXPECT_THAT(Fails(run + "--corpus c --work-dir w", 2), HasSubstr("give --model"));
  Ok("rm c/wav.scp; sed -i 's/$/\\r/' c/ref.rttm; echo conversation00001 1 0 9 >c/all.uem");
  EXPECT_THAT(Ok(run + "--corpus c --model m --work-dir w"),
              AllOf(HasSubstr("given speech  DER"), HasSubstr("detected speech  DER"), HasSubstr("--uem")));
  EXPECT_THAT(Get("w/exp/default/report/given.html"), HasSubstr("conversation00001: DER"));
  EXPECT_THAT(Ok(run + "--work-dir w --stage 4 2>&1"), HasSubstr("default.given is up to date"));
  EXPECT_THAT(Ok("cp d/s0-0.wav c/quiet.wav; echo >c/quiet.rttm;" + run + "--work-dir w 2>&1"),
              HasSubstr("3 recordings"));
  EXPECT_THAT(Fails("rm c/wav/*1.wav;" + run + "--work-dir w"),
              HasSubstr("no audio for the RTTM's recording \"conversation00001\""));

  Put("few.conf", "conversations.num-conversations = 1\nconversations.max-speakers = 2\ndiarize.num-speakers = 2\n");
  EXPECT_THAT(Ok(run + "--corpus d --model m --work-dir built --config few.conf"), HasSubstr("missed 0.00%"));
  EXPECT_THAT(Ok("echo conversations.sample-frequency = 8000 >>few.conf;" + run + "--work-dir built 2>&1"),
              HasSubstr("default.given: stale"));
  EXPECT_THAT(Fails("echo train.margin = 1 >>few.conf;" + run + "--work-dir built"), HasSubstr("unknown key"));
}

}  // namespace
}  // namespace timbre
