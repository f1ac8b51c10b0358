#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using testing::AllOf;

class DataTools : public Sandbox {
 protected:
  // Speaker "a" has utterances of 1, 2 and 3 s, "b" of 4 and 5 s, and "c" of 6 s.
  void SetUp() override {
    Ok("mkdir -p audio/{a/{x,y},b/x,c/x}");
    for (int seconds = 0; const char* name : {"a/x/1", "a/x/2", "a/y/3", "b/x/4", "b/x/5", "c/x/6"})
      WriteWav(Format("audio/{}.wav", name), Tone(440, ++seconds, 8000));
    Ok("make-data-dir audio all");
  }

  static std::string Keys(const std::string& list) { return Ok("cut -d ' ' -f 1 " + list + " | paste -s -d ' '"); }
};

TEST_F(DataTools, AFolderGivesSpeakersSessionsAndDurations) {
  EXPECT_EQ(Get("all/spk2utt"), "a a-x-1 a-x-2 a-y-3\nb b-x-4 b-x-5\nc c-x-6\n");
  EXPECT_THAT(Get("all/utt2session"), HasSubstr("a-x-2 a-x\na-y-3 a-y\n"));
  Ok("get-utt2dur all; validate-data-dir --check-files=true all");
  EXPECT_EQ(Ok("awk '{ printf \"%g \", $2 }' all/utt2dur"), "1 2 3 4 5 6 ");
  EXPECT_THAT(Fails("rm audio/b/x/4.wav; validate-data-dir --check-files=true all"), HasSubstr("wav.scp:4"));
}

TEST_F(DataTools, OddFileNamesStayFileNames) {
  Ok(R"(mkdir -p odd/'Zoë M' odd/.hidden; for name in 'Zoë M/take one.WAV' 'Zoë M/$(touch ran);.wav' .hidden/x.wav
          do cp audio/a/x/1.wav "odd/$name"; done; touch odd/notes.txt)");
  Ok("make-data-dir odd data; get-utt2dur data");
  EXPECT_EQ(Get("data/spk2utt"), "Zoë_M Zoë_M-$(touch_ran); Zoë_M-take_one\n");
  Ok("cp audio/a/x/1.wav 'touch ran |'; echo 'touch ran |,a' >list.csv; make-data-dir list.csv piped; get-utt2dur "
     "piped");
  EXPECT_FALSE(Exists("ran"));
}

TEST_F(DataTools, ACsvFileReadsAlikeHoweverItWasSaved) {
  Put("audio/clean.csv", "path,speaker,start,end,session\nb/x/4.wav,b,1,2.5,mon\na/x/2.wav,a,,,tue\n");
  Put("audio/saved.csv",
      "\xef\xbb\xbfSpeaker; PATH ;End;Start;Session\r\n;;;;\r\n\"a\";a/x/2.wav;;;tue\r\n\r\nb;./b/x/4.wav;2.50;1;mon");
  Ok("make-data-dir audio/clean.csv clean; make-data-dir audio/saved.csv saved; diff -r clean saved; get-utt2dur "
     "saved");
  EXPECT_EQ(Ok("awk '{ printf \"%g \", $2 }' saved/utt2dur"), "2 1.5 ");
}

TEST_F(DataTools, AWrongRowIsNamed) {
  for (const auto& [rows, message] :
       {std::pair("a/x/9.wav,a,0", "list.csv:3: there is no file"), std::pair("a/x/2.wav,,0", "both a path and"),
        std::pair("a/x/2.wav,A,0", "letter case"), std::pair("a/x/2.wav,a.,0", "punctuation"),
        std::pair("a/x/2.wav,\uff41,0", "Unicode form"),
        std::pair("a/x/2.wav,\u00e9,0\na/y/3.wav,e\u0301,0", "Unicode form"),
        std::pair("a/x/2.wav,a,left", "channel (from 0)"), std::pair("a/x/2.wav,a,0,5", "4 fields"),
        std::pair("a/x/1.wav,a,0", "line 2")}) {
    Put("audio/list.csv", Format("path,speaker,channel\na/x/1.wav,a,0\n{}\n", rows));
    EXPECT_THAT(Fails("make-data-dir audio/list.csv data"), HasSubstr(message));
  }
  EXPECT_FALSE(Exists("data/utt2spk"));
}

TEST_F(DataTools, ListsMayBeUnsortedAndFromWindows) {
  Ok(R"(mkdir saved; for list in wav.scp utt2spk utt2session; do
          tac all/$list | sed 's/ /\t/; s/$/\r\n/; 1s/^/\xef\xbb\xbf/' >saved/$list; done)");
  Ok("validate-data-dir saved; fix-data-dir saved; diff -x .backup all saved");
}

TEST_F(DataTools, ADuplicateKeyNamesBothLinesAndIsNeverGuessedAway) {
  Ok("echo a-x-2 b >>all/utt2spk");
  for (const char* tool : {"validate-data-dir", "fix-data-dir"})
    EXPECT_THAT(Fails(Format("{} all", tool)), AllOf(HasSubstr("utt2spk:7"), HasSubstr("line 2")));
}

TEST_F(DataTools, FixingDropsWhatIsUnmatchedAndKeepsEveryBackup) {
  const std::string speakers = Get("all/utt2spk");
  EXPECT_THAT(Fails("sed -i /^c-/d all/wav.scp; validate-data-dir all"),
              AllOf(HasSubstr("utt2spk:6"), HasSubstr("fix-data-dir")));
  Ok("fix-data-dir all; validate-data-dir all; sed -i /^b-/d all/wav.scp; fix-data-dir all");
  EXPECT_EQ(Keys("all/utt2session"), "a-x-1 a-x-2 a-y-3\n");
  EXPECT_EQ(Get("all/.backup/utt2spk"), speakers);
  EXPECT_EQ(Keys("all/.backup/2/spk2utt"), "a b\n");
}

TEST_F(DataTools, ASubsetAndTheRestCombineToTheWhole) {
  Ok("subset-data-dir --num-speakers=2 --per-speaker=1 --rest=rest all some; combine-data-dirs some rest both");
  EXPECT_EQ(Ok("wc -l <some/utt2spk; wc -l <some/spk2utt; diff -r all both"), "2\n2\n");
  EXPECT_THAT(Fails("echo d | subset-data-dir --spk-list=- all none"), HasSubstr("\"d\" is not in"));
  EXPECT_THAT(Fails("sed -i '1s/ .*/ other.wav/' both/wav.scp; combine-data-dirs all both none"),
              AllOf(HasSubstr("both/wav.scp:1"), HasSubstr("all/wav.scp:1")));
}

TEST_F(DataTools, FilteringTakesLengthsFirstAndThenCounts) {
  Ok("filter-data-dir --min-seconds=2 --max-seconds=4.5 --min-per-speaker=2 all kept");
  EXPECT_EQ(Keys("kept/wav.scp"), "a-x-2 a-y-3\n");
}

TEST_F(DataTools, PartsAreOfEqualDuration) {
  Ok("split-data-dir --num-parts=3 --per-utterance=true all parts; split-data-dir all halves");
  EXPECT_EQ(Ok("for n in 1 2 3; do awk '{ sum += $2 } END { print sum }' parts/$n/utt2dur; done"), "7\n7\n7\n");
  EXPECT_EQ(Keys("halves/1/spk2utt") + Keys("halves/2/spk2utt"), "b\na c\n");
  EXPECT_THAT(Fails("split-data-dir --num-parts=4 all none"), HasSubstr("--per-utterance"));
  EXPECT_THAT(Fails("split-data-dir all parts"), HasSubstr("more than 2 parts"));
}

TEST_F(DataTools, TrialsAreSeededAndKeepToGenderAndSession) {
  EXPECT_EQ(Ok("make-trials all - | cut -d ' ' -f 3 | sort | uniq -c | xargs"), "11 nontarget 4 target\n");
  Put("all/spk2gender", "a f\nb m\nc M\n");
  EXPECT_EQ(Ok("make-trials --same-gender=true --different-session=true all -"),
            "a-x-1 a-y-3 target\na-x-2 a-y-3 target\nb-x-4 c-x-6 nontarget\nb-x-5 c-x-6 nontarget\n");
  const std::string draw = "make-trials --num-nontargets=5 all - --seed=";
  EXPECT_EQ(Ok(draw + "1 | sort -u | grep -c nontarget"), "5\n");
  EXPECT_EQ(Ok(draw + "1"), Ok(draw + "1"));
  EXPECT_NE(Ok(draw + "1"), Ok(draw + "2"));
}

TEST_F(DataTools, SegmentsAreMeasuredAgainstTheirAudio) {
  WriteWav("two.wav", Tone(100, 2));
  Put("list.csv", "path,speaker,start,end\ntwo.wav,a,0,0.5\ntwo.wav,a,1,2.25\n");
  Ok("make-data-dir list.csv cut; get-utt2dur cut");
  EXPECT_EQ(Ok("cut -d ' ' -f 2 cut/utt2dur | xargs"), "0.5 1\n");
  Ok("sed -i s/2.25/2000/ list.csv; make-data-dir list.csv long");
  EXPECT_THAT(Fails("get-utt2dur long"), HasSubstr("past the end"));
}

TEST_F(DataTools, OneStretchOfAudioHasOneSpeaker) {
  WriteWav("call.wav", Tone(100, 1));
  Put("list.csv", "path,speaker\ncall.wav,agent\n./call.wav,caller\n");
  EXPECT_THAT(Fails("make-data-dir list.csv calls"), testing::AllOf(HasSubstr("list.csv:3"), HasSubstr("line 2")));
}

}  // namespace
}  // namespace timbre
