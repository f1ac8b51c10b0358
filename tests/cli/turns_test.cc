// What people do with turns: JSON, a page, one label across recordings, and speakers on a transcript.
#include "base/format.h"
#include "base/json.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using testing::AllOf;

// In each of the recordings "a" and "b", two voices have four windows each. One voice is in both.
class Turns : public Sandbox {
 protected:
  void SetUp() override {
    WriteFreshModel("m");
    std::string windows;
    std::string vectors;
    for (int i = 0; i < 16; ++i) {
      windows += Format("w{} {} {} {}\n", i, i < 8 ? "a" : "b", 1.5 * (i % 8), 1.5 * (i % 8 + 1));
      Vector values(16);
      values[std::array{0, 1, 2, 0}[i / 4]] = 1;
      values[8 + i % 8] = 0.05F;
      vectors += Format("w{} [", i);
      for (const float value : values) vectors += Format(" {}", value);
      vectors += " ]\n";
    }
    Put("windows", windows);
    Put("x.txt", vectors);
    Put("talk.rttm", "SPEAKER a 1 0 2 <NA> <NA> ann <NA> <NA>\nSPEAKER a 1 1.8 3 <NA> <NA> b<b> <NA> <NA>\n");
  }

  static std::string Cluster(const std::string& options) {
    return "cluster-windows --num-speakers=2 windows ark:x.txt " + options;
  }
};

TEST_F(Turns, ComeAsJsonWithTalkTimesAndEmbeddings) {
  Ok(Cluster("found.JSON --speaker-vectors=ark:speakers.ark"));
  const json::value root = ParseJson(Get("found.JSON"));
  EXPECT_EQ(root.at("turns").at(1), ParseJson(R"({"recording": "a", "start": 6, "end": 12, "speaker": "speaker2"})"));
  EXPECT_EQ(root.at("speakers").at(3), ParseJson(R"({"recording": "b", "speaker": "speaker2", "seconds": 6})"));
  EXPECT_EQ(Ok(Cluster("- --format=json")), Get("found.JSON"));
  EXPECT_GT(Cosine(ReadVectors("ark:speakers.ark").at("a-speaker1"), ReadVectors("ark:speakers.ark").at("b-speaker2")),
            0.99);
}

TEST_F(Turns, OnePersonKeepsOneLabelAcrossRecordings) {
  const std::string names = " | awk '{ print $8 }' | xargs";
  EXPECT_EQ(Ok(Cluster("-") + names), "speaker1 speaker2 speaker1 speaker2\n");
  EXPECT_EQ(Ok(Cluster("- --link-speakers=true --model=m --name-threshold=0.5") + names),
            "speaker1 speaker2 speaker3 speaker1\n");
  EXPECT_THAT(Fails(Cluster("- --link-speakers=true --model=m"), 2), HasSubstr("nnet-deploy"));
}

TEST_F(Turns, ThePagePointsAtTheAudioAndKeepsNamesText) {
  WriteVoices("d", 1, 1);
  Ok("mkdir pages; cp d/s0-0.wav \"<i>it's.wav\"; diarize --report=pages/a.html m \"<i>it's.wav\" -");
  EXPECT_THAT(Get("pages/a.html"),
              AllOf(HasSubstr("src='../%3Ci%3Eit%27s.wav'"), HasSubstr("<button data-start="), Not(HasSubstr("<i>"))));
}

TEST_F(Turns, GoOnTheSegmentsAndWordsOfWhisper) {
  Put("in.json",
      R"({"text": " Hi there.", "segments": [{"id": 0, "start": 0.5, "end": 4.0, "text": " Hi there.", "words": [
    {"word": " Hi", "start": 0.5, "end": 1.9, "probability": 0.25}, {"word": " there.", "start": 9.0, "end": 9.0}]}], "language": "en"})");
  const json::value segment = ParseJson(Ok("attach-speakers talk.rttm in.json -")).at("segments").at(0);
  EXPECT_EQ(segment.at("speaker"), "b<b>");
  EXPECT_EQ(segment.at("words").at(0),
            ParseJson(R"({"word": " Hi", "start": 0.5, "end": 1.9, "probability": 0.25, "speaker": "ann"})"));
  EXPECT_EQ(segment.at("words").at(1).at("speaker"), "b<b>");
  Put("nan.json", R"([{"start": 0.5, "end": NaN, "score": NaN}, {"start": NaN}])");
  EXPECT_EQ(ParseJson(Ok("attach-speakers talk.rttm nan.json -")),
            ParseJson(R"([{"start": 0.5, "end": null, "score": null, "speaker": "ann"}, {"start": null}])"));
  Put("cpp.json",
      R"({"transcription": [{"timestamps": {"from": "00:00:00,000", "to": "00:00:01,500"}, "offsets": {"from": 0, "to": 1500}, "text": " Hi"}]})");
  EXPECT_EQ(ParseJson(Ok("attach-speakers talk.rttm cpp.json -")).at("transcription").at(0).at("speaker"), "ann");
  EXPECT_THAT(Fails("echo '{\"text\": \"Hi\"}' | attach-speakers talk.rttm - -"), HasSubstr("has no times"));
}

TEST_F(Turns, GoOnCuesAndOnTheWordsOfACtm) {
  Put("in.srt",
      "\xef\xbb\xbf"
      "1\r\n00:00:00,500 --> 00:00:01,900\r\nHi,\r\nyou --> there\r\n\r\n2\r\n00:00:02,000 --> "
      "00:00:04,000\r\nYes\r\n");
  EXPECT_EQ(
      Ok("attach-speakers talk.rttm in.srt -"),
      "1\n00:00:00,500 --> 00:00:01,900\n[ann] Hi,\nyou --> there\n\n2\n00:00:02,000 --> 00:00:04,000\n[b<b>] Yes\n");
  Put("in.vtt", "WEBVTT\n\n00:02.000 --> 00:04.000 align:start\nYes\n");
  EXPECT_EQ(Ok("attach-speakers talk.rttm in.vtt -"),
            "WEBVTT\n\n00:02.000 --> 00:04.000 align:start\n<v b&lt;b&gt;>Yes\n");
  Put("in.ctm", ";; words\na 1 0.5 0.3 hi 0.9\na\t1\t3\t0.3\tyes\n");
  EXPECT_EQ(Ok("attach-speakers talk.rttm in.ctm -"),
            ";; words\na 1 0.5 0.3 hi 0.9 lex ann\na 1 3 0.3 yes NA lex b<b>\n");
  EXPECT_THAT(Fails("attach-speakers talk.rttm in.srt in.vtt"), HasSubstr("--overwrite"));
  EXPECT_THAT(Fails("echo 'SPEAKER z 1 0 2 <NA> <NA> z <NA> <NA>' >>talk.rttm; attach-speakers talk.rttm in.srt -"),
              HasSubstr("--recording"));
}

}  // namespace
}  // namespace timbre
