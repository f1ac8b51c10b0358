// The public headers, against the tools.
#include <thread>

#include "audio/synthetic_voice.h"
#include "base/format.h"
#include "base/text.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "timbre/diarization.h"
#include "timbre/timbre.h"

namespace timbre {
namespace {

// A small x-vector "m", and 9 s of a voice as "a.wav", as "a.raw" and in `samples_`.
class Library : public Sandbox {
 protected:
  void SetUp() override {
    WriteFreshModel("m", "--arch=xvector --set=channels=16 --set=pooled-channels=16 --set=embedding-dim=8");
    WriteWav("a.wav", SynthesizeVoice(1, 1, 1, 9));
    Put("wav.scp", "a a.wav\n");
    const std::string bytes = Ok("tail -c 288000 a.wav | tee a.raw");
    for (const int16_t sample : std::span(reinterpret_cast<const int16_t*>(bytes.data()), bytes.size() / 2))
      samples_.push_back(sample / 32768.0F);
  }

  static Vector FromTool(const std::string& options) {
    Ok(Format("nnet-extract-xvector {} m scp:wav.scp ark:x.ark", options));
    return ReadVectors("ark:x.ark").at("a");
  }

  Vector samples_;  // NOLINT(*-non-private-member-variables-in-classes): a fixture's.
};

TEST_F(Library, ExportsOnlyItsInterfaceUnderAVersionedName) {
  EXPECT_EQ(Ok("nnet-info --version"), Format("Timbre {}\n", timbre_version()));
  EXPECT_THAT(Ok(ShellQuote(TIMBRE_READELF) + R"( -d "$TIMBRE_BIN/../lib/libtimbre.so")"),
              HasSubstr("soname: [libtimbre.so.0]"));
  const std::string symbols = ShellQuote(TIMBRE_NM) + R"( -DCj --defined-only "$TIMBRE_BIN/../lib/libtimbre.so")";
  EXPECT_THAT(Ok(symbols), HasSubstr("timbre_load"));
  EXPECT_EQ(
      Ok(symbols +
         R"( | sed -E '/^timbre(_|::((Embedder|SpeakerGallery|(Embedding|Diarization)Stream|Array(Read|Writ)er)::|Find|Score|Version|SetLog))/d')"),
      "");
}

TEST_F(Library, GivesItsMessagesToACallback) {
  std::string messages;
  const auto keep = [](int is_warning, const char* message, void* data) {
    *static_cast<std::string*>(data) += Format("{} {}\n", is_warning, message);
  };
  samples_.resize(2 * samples_.size());
  const Embedder embedder("m", {"--max-seconds=2"});
  testing::internal::CaptureStderr();
  timbre_set_log_callback(keep, &messages);
  embedder.Embed(samples_, 16000);
  timbre_set_log_callback(nullptr, nullptr);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(messages, testing::ContainsRegex("(^|\n)1 .*are digital silence"));
}

TEST_F(Library, GivesTheToolsNumbersOnEveryThread) {
  for (const char* option : {"--precision=auto", "--precision=fp32", "--vad=true", "--normalize-length=true",
                             "--position=near", "--max-seconds=2"}) {
    const Vector wanted = FromTool(option);
    const Embedder embedder("m", {option});
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        EXPECT_EQ(embedder.EmbedFile("a.wav"), wanted) << option;
        EXPECT_EQ(embedder.Embed(samples_, 16000), wanted) << option;
      });
    }
  }
}

TEST_F(Library, AStreamInAnyPartsGivesTheWholeUnderSlidingNormalisation) {
  Ok("compute-features --model=m scp:wav.scp ark:- | apply-cmvn-sliding ark:- ark:f.ark");
  // The same weights, in a model that leaves its input as it is.
  Ok("write-nnet-config --arch=xvector --set=channels=16 --set=pooled-channels=16 --set=embedding-dim=8 "
     "--set=normalization=none - | nnet-init - plain; nnet-extract-xvector --precision=fp32 plain ark:f.ark ark:x.ark");
  const Vector wanted = ReadVectors("ark:x.ark").at("a");
  for (const size_t part : {size_t{97}, size_t{16000}, samples_.size()}) {
    EmbeddingStream stream(Embedder("m", {"--precision=fp32"}), 16000);
    EXPECT_FALSE(stream.Ready());
    for (size_t first = 0; first < samples_.size(); first += part)
      stream.Accept(std::span(samples_).subspan(first, std::min(part, samples_.size() - first)));
    stream.Finish();
    EXPECT_LT(MaxDifference(stream.Embedding(), wanted), 1e-4) << part;
  }
  Ok("nnet-stream-xvector --precision=fp32 --every-seconds=4 m a.raw ark:live.ark");
  const auto live = ReadVectors("ark:live.ark");
  ASSERT_THAT(live, ElementsAre(testing::Key("00000398"), testing::Key("00000798"), testing::Key("00000898")));
  EXPECT_LT(MaxDifference(live.at("00000898"), wanted), 1e-4);
}

TEST_F(Library, StreamingRefusesFarContextAndFilesWithHeaders) {
  EXPECT_THAT(Fails("nnet-stream-xvector m a.wav ark:-"), HasSubstr("has a header"));
  EXPECT_THAT(Fails("nnet-stream-xvector m /dev/null ark:-"), HasSubstr("too short"));
  WriteFreshModel("ecapa", "--arch=ecapa-c512 --set=channels=16");
  EXPECT_THAT(Fails("nnet-stream-xvector ecapa a.raw ark:-"), HasSubstr("cannot stream"));
}

TEST_F(Library, ALiveFileKeepsItsEmbeddingsAfterAnErrorOrASignal) {
  EXPECT_THAT(Fails("cat a.raw <(printf x) | nnet-stream-xvector m - ark:cut.ark"), HasSubstr("half a sample"));
  EXPECT_EQ(ReadVectors("ark:cut.ark").size(), 9);
  Fails(
      "mkfifo live; nnet-stream-xvector m live ark:stopped.ark & exec 3>live; cat a.raw >&3;"
      "until cmp -s cut.ark .stopped.ark.tmp || ! kill -0 $!; do sleep 0.01; done; kill $!; wait $!",
      128 + SIGTERM);
  EXPECT_EQ(Get("stopped.ark"), Get("cut.ark"));
}

TEST_F(Library, ThreadsShareAGalleryAndDiarizeAtOnce) {
  const Embedder embedder("m");
  SpeakerGallery gallery(embedder);
  const Audio audio = Audio::OfSamples(samples_, 16000);
  gallery.Enroll("first", audio);
  const std::string rttm = Ok("diarize --num-speakers=1 m a.wav - | cut -d ' ' -f 4");
  {
    std::vector<std::jthread> threads(3);
    for (int i = 0; i < 3; ++i) {
      threads[i] = std::jthread([&, i] {
        gallery.Enroll(Format("other {}", i), RandomMatrix(1, 8, i + 1).Row(0), 5);
        EXPECT_EQ(gallery.Identify(audio, 1, 0.99).at(0).speaker, "first");
        std::string starts;
        for (const SpeakerTurn& turn : FindTurns(embedder, audio, {"--num-speakers=1"}, &gallery))
          starts += Format("{:.3f}\n", turn.start);
        EXPECT_EQ(starts, rttm);
      });
    }
  }
  EXPECT_THAT(gallery.Speakers(), ElementsAre("first", "other_0", "other_1", "other_2"));
  EXPECT_THAT(ErrorOf([&] { FindTurns(Embedder("m"), audio, {}, &gallery); }), HasSubstr("another model"));
}

TEST_F(Library, ScoreIsTheCosine) {
  EXPECT_NEAR(Score(Vector{3, 4}, Vector{4, 3}), 24.0 / 25, 1e-7);
  EXPECT_THAT(ErrorOf([] { Score(Vector{1}, Vector{1, 2}); }), HasSubstr("Use one model"));
  EXPECT_ANY_THROW(Score(Vector{0, 0}, Vector{1, 2}));
}

TEST_F(Library, TheCCallsGiveResultsOrAReason) {
  const auto reason = [](bool failed) { return failed ? std::string(timbre_last_error()) : "no failure"; };
  EXPECT_THAT(reason(timbre_load("absent", nullptr) == nullptr), HasSubstr("absent"));
  const std::array<const char*, 2> unknown = {"--colour=red", nullptr};
  EXPECT_THAT(reason(timbre_load("m", unknown.data()) == nullptr), HasSubstr("colour"));

  TimbreModel* model = timbre_load("m", nullptr);
  ASSERT_EQ(timbre_dim(model), 8);
  EXPECT_EQ(timbre_sample_rate(model), 16000);
  Vector got(8);
  EXPECT_EQ(timbre_embed(model, samples_.data(), samples_.size(), 16000, got.data()), 0);
  EXPECT_EQ(got, FromTool(""));
  EXPECT_THAT(reason(timbre_embed(model, samples_.data(), 800, 16000, got.data()) == -1), HasSubstr("too short"));
  EXPECT_THAT(reason(timbre_embed(model, nullptr, 1, 16000, got.data()) == -1), HasSubstr("NULL"));
  EXPECT_EQ(timbre_embed(model, samples_.data(), samples_.size(), 0, got.data()), -1);
  EXPECT_EQ(timbre_embed_file(model, "cat a.wav |", got.data()), -1);
  EXPECT_THAT(reason(timbre_load("cat m |", nullptr) == nullptr), HasSubstr("was not run"));
  const TimbreAudio both = {"a.wav", samples_.data(), nullptr, samples_.size(), 16000};
  EXPECT_THAT(reason(timbre_features(model, &both) == nullptr), HasSubstr("exactly one"));

  TimbreStream* stream = timbre_stream_new(model, 16000);
  timbre_free(model);
  EXPECT_EQ(timbre_stream_embedding(stream, got.data()), -1);
  EXPECT_EQ(timbre_stream_accept(stream, samples_.data(), samples_.size()), 0);
  EXPECT_EQ(timbre_stream_finish(stream), 0);
  EXPECT_EQ(timbre_stream_ready(stream), 1);
  EXPECT_EQ(timbre_stream_embedding(stream, got.data()), 0);
  Ok("nnet-stream-xvector --every-seconds=100 m a.raw ark:live.ark");
  EXPECT_LT(MaxDifference(got, ReadVectors("ark:live.ark").at("00000898")), 1e-5);
  EXPECT_THAT(reason(timbre_stream_accept(stream, samples_.data(), 1) == -1), HasSubstr("finished"));
  timbre_stream_free(stream);
}

TEST_F(Library, TheExampleBuildsAsCAndScoresAsTheToolDoes) {
  if (Shell("command -v cc").status != 0) GTEST_SKIP() << "needs cc on PATH";
  WriteWav("b.wav", SynthesizeVoice(2, 1, 1, 1));
  Ok(R"sh(lib=$(dirname "$(command -v nnet-info)")/../lib
          cc -std=c99 -Wall -Werror "$ROOT/examples/compare.c" -I"$ROOT/include" -L"$lib" -ltimbre -Wl,-rpath,"$lib" \
             -Wl,--allow-shlib-undefined -o compare)sh");
  EXPECT_EQ(Ok("./compare m a.wav b.wav"), Ok("verify-speaker m a.wav b.wav"));
}

}  // namespace
}  // namespace timbre
