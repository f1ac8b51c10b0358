// Lists as people have them.
#include "corpus/data_import.h"
#include "corpus/trials.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Dialects = Sandbox;

std::string TrialsIn(std::string_view text) {
  Put("trials", text);
  const TrialList list = TrialList::Read("trials");
  std::string described;
  for (const Trial& trial : list.trials)
    described += list.Describe(trial) + std::array{" ?;", " +;", " -;"}[static_cast<int>(trial.label)];
  return described;
}

std::string SegmentIn(std::string_view text) {
  Put("list.csv", text);
  const DataLists data = ImportCsv("list.csv", "", false);
  return std::string(data.At("segments").Lines().at(0).value);
}

TEST_F(Dialects, TrialsOfEachCorpusReadAlike) {
  for (const char* text : {"a b tgt\na c IMP\n", "a b 1\na c 0\n", "1 a b\n0 a c\n",
                           "modelid\tsegment\tside\ttargettype\na\tb\ta\ttarget\na\tc\ta\tnontarget\n",
                           "modelid\tsegmentid\ttargettype\tgender\r\na\tb\ttarget\tmale\r\na\tc\tnontarget\t\r\n"})
    EXPECT_EQ(TrialsIn(text), "a b +;a c -;") << text;
  EXPECT_EQ(TrialsIn("modelid\tsegmentid\tside\na\tb\ta\n"), "a b ?;");
  EXPECT_THAT(ErrorOf([] { TrialsIn("modelid segmentid side\na b a\nc b b\n"); }), HasSubstr("two sides"));
}

TEST_F(Dialects, KeysThatLookLikeLabelsGoByTheRestOfTheList) {
  EXPECT_EQ(TrialsIn("1 b 0\n2 b 1\n"), "1 b -;2 b +;");
  EXPECT_EQ(TrialsIn("1 b 0\n0 b 2\n"), "b 0 +;b 2 -;");
  EXPECT_THAT(ErrorOf([] { TrialsIn("1 a b\na b 1\n"); }), HasSubstr("trials:2"));
}

TEST_F(Dialects, ASpreadsheetMayHaveDecimalCommasARealChannelOrATitle) {
  for (const char* text : {"path;speaker;start;end;channel\r\na.wav;A;0,5;1,500;1\r\n",
                           "path,speaker,start,end,channel\na.wav,A,\"0,5\",1.5,1.0\n",
                           "Calls of May;;;;\n\npath;speaker;start;end;channel\na.wav;A;0.5;1.5;1,0\n",
                           "Calls\npath\tspeaker\tstart\tend\tchannel\na.wav\tA\t0,5\t1,5\t1\n"})
    EXPECT_EQ(SegmentIn(text), "a.wav 0.5 1.5 1") << text;
  EXPECT_THAT(ErrorOf([] { SegmentIn("path,speaker,end\na.wav,A,\"1,500\"\n"); }), HasSubstr("decimals or thousands"));
  EXPECT_THAT(ErrorOf([] { SegmentIn("path,speaker,channel\na.wav,A,0.5\n"); }), HasSubstr("whole number"));
  EXPECT_THAT(ErrorOf([] { SegmentIn("path,speaker\na.wav,A\nb.wav,J\xfcrgen\n"); }),
              HasSubstr("list.csv:3: it is not UTF-8"));
}

TEST_F(Dialects, AWrongOrderIsNamed) {
  Put("d/utt2spk", "first A\nsecond C\nthird B\n");
  Put("d/wav.scp", "first x\nsecond x\nthird x\n");
  EXPECT_THAT(Ok("validate-data-dir d 2>&1"), HasSubstr(R"("third" sorts after "second" of line 2)"));
  Put("feats.ark", "a [\n1 2 ]\n");
  EXPECT_THAT(Fails("printf 'b [ 1 ]\\na [ 1 ]\\n' | select-voiced-frames ark:feats.ark ark,s,cs:- ark:/dev/null"),
              HasSubstr("not sorted"));
}

}  // namespace
}  // namespace timbre
