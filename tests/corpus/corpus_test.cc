#include "corpus/data_dir.h"
#include "corpus/segments.h"
#include "corpus/trials.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Corpus = Sandbox;

TEST_F(Corpus, LineOrderAndSavingStyleChangeNothing) {
  Put("a/wav.scp", "u1 one.wav\nu2 two words.wav\n");
  Put("a/utt2spk", "u1 z\nu2 y\n");
  Put("b/wav.scp", "u2\ttwo words.wav\r\n\r\nu1\tone.wav\r\n");
  Put("b/utt2spk", "\xef\xbb\xbfu2 y\nu1 z");
  const DataDir data = DataDir::Read("b", InputKind::kAuto);
  EXPECT_THAT(data.speakers, ElementsAre("y", "z"));
  EXPECT_EQ(data.utterances[1].location, "two words.wav");
  EXPECT_EQ(data.Fingerprint(), DataDir::Read("a", InputKind::kAuto).Fingerprint());
}

TEST_F(Corpus, AnUtteranceInOneListOnlyIsNamed) {
  const auto error = [] { return ErrorOf([] { DataDir::Read("d", InputKind::kAuto); }); };
  Put("d/wav.scp", "u1 a.wav\n");
  Put("d/utt2spk", "u1 s\nu2 s\n");
  EXPECT_THAT(error(), HasSubstr("d/utt2spk:2: utterance \"u2\" is not in d/wav.scp"));
  Put("d/wav.scp", "u1 a.wav\nu2 b.wav\nu3 c.wav\n");
  EXPECT_THAT(error(), HasSubstr("d/wav.scp:3: utterance \"u3\" is not in d/utt2spk"));
}

TEST_F(Corpus, AReversedSegmentIsAnError) {
  EXPECT_THAT(ErrorOf([] { Segment::Parse("r 2 1"); }), HasSubstr("not after its start"));
}

TEST_F(Corpus, TrialsReadInKaldisLayoutAndVoxCelebs) {
  for (const char* text : {"a b target\nc b nontarget\n", "1 a b\n0 c b\n", "a\tb\tTarget\r\n\r\nc b NONTARGET"}) {
    Put("trials", text);
    const TrialList list = TrialList::Read("trials");
    ASSERT_EQ(list.trials.size(), 2);
    EXPECT_EQ(list.Describe(list.trials[1]), "c b");
    EXPECT_EQ(list.trials[0].label, TrialLabel::kTarget);
    EXPECT_EQ(list.trials[1].label, TrialLabel::kNontarget);
  }
}

TEST_F(Corpus, AHeaderAboveTrialsIsNamed) {
  Put("trials", "enroll test label\na b target\n");
  EXPECT_THAT(ErrorOf([] { TrialList::Read("trials"); }), HasSubstr("trials:1"));
}

}  // namespace
}  // namespace timbre
