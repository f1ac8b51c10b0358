// The rule of docs/audio.md for a recording with several channels.
#include <sndfile.h>

#include "audio/decoder.h"
#include "audio/effects.h"
#include "audio/synthetic_voice.h"
#include "base/random.h"
#include "corpus/rttm.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "table/reader.h"

namespace timbre {
namespace {

constexpr int kSamples = 8 * 16000;

// `voice` talks for 3.5 s from `start` on, over a faint hiss.
Vector Talk(int voice, double start, float gain = 1) {
  Vector samples(kSamples);
  Random random(voice, "hiss");
  for (float& sample : samples) sample = static_cast<float>(random.Below(9) - 4);
  const Vector speech = SynthesizeVoice(voice, 1, 1, 3.5).samples;
  for (size_t i = 0; voice > 0 && i < speech.size(); ++i) samples[start * 16000 + i] += gain * speech[i];
  return samples;
}

Vector Scaled(Vector samples, float gain, int delay = 0) {
  std::ranges::rotate(samples, samples.end() - delay);
  for (float& sample : samples) sample *= gain;
  return samples;
}

class TwoChannels : public Sandbox {
 protected:
  static void Write(const std::string& path, const Vector& left, const Vector& right) {
    Wave both{.rate = 16000};
    for (int i = 0; i < kSamples; ++i) both.samples.insert(both.samples.end(), {left[i], right[i]});
    WriteAudio(path, both, SF_FORMAT_WAV | SF_FORMAT_FLOAT, 2);
  }

  static Vector Read(const std::string& path, const ChannelOptions& options, const Excerpt& excerpt = {}) {
    auto source = ReadObject<AudioSource>(path);
    source.excerpt = excerpt;
    return Decoder(source, options).ReadAll().samples;
  }

  static Vector Heard(const std::string& path, ChannelPolicy rule) { return Read(path, {.several_speakers = rule}); }

  const Vector first_ = Talk(1, 0.2);
  const Vector second_ = Talk(2, 4.2);
};

TEST_F(TwoChannels, OneSoundAtAnyLevelSignOrDelayIsThatSound) {
  for (const Vector& left :
       {Scaled(first_, 0.1F), Scaled(first_, -0.1F), Scaled(first_, -0.1F, 80), Scaled(first_, 0.1F, 3200)}) {
    Write("a.wav", left, first_);
    EXPECT_EQ(Heard("a.wav", ChannelPolicy::kTakeFirst), left);
    EXPECT_EQ(Heard("a.wav", ChannelPolicy::kRefuse), first_);
    EXPECT_EQ(Heard("a.wav", ChannelPolicy::kMix), first_);
  }
}

TEST_F(TwoChannels, SpeechInOnlyOneIsThatOne) {
  for (const Vector& left : {Vector(kSamples), Talk(0, 0), Scaled(Talk(0, 0), 1000), Tone(50, 8).samples}) {
    Write("a.wav", left, first_);
    for (const auto rule : {ChannelPolicy::kTakeFirst, ChannelPolicy::kRefuse, ChannelPolicy::kMix})
      EXPECT_EQ(Heard("a.wav", rule), first_);
  }
}

TEST_F(TwoChannels, DifferentPeopleAreTheFirstOrAnErrorOrAll) {
  WriteFreshModel("m.mdl");
  Write("call.wav", first_, Scaled(second_, 0.05F));
  EXPECT_EQ(Heard("call.wav", ChannelPolicy::kTakeFirst), first_);
  EXPECT_THAT(Ok("compute-features scp:<(echo a call.wav) ark:x.ark 2>&1"), HasSubstr("WARNING"));
  for (const char* command :
       {"verify-speaker m.mdl call.wav call.wav", "enroll-speakers --speaker=a m.mdl call.wav g"}) {
    EXPECT_THAT(Fails(command), HasSubstr("--channel"));
    Ok(std::string(command) + " --channel=1");
  }
  Ok("diarize m.mdl call.wav found.rttm");
  const std::vector<Turn> turns = ReadRttm("found.rttm").at("call");
  EXPECT_LT(turns.front().time.start, 1);
  EXPECT_GT(turns.back().time.end, 7);
  EXPECT_THAT(Ok("detect-speech scp:<(echo call call.wav) -"), testing::AllOf(HasSubstr("call 0."), HasSubstr(" 7.")));
}

TEST_F(TwoChannels, AFilteredCopyIsOneSoundAndTwoWhoTalkAtOnceAreNot) {
  Write("a.wav", first_, TelephoneBand({first_, 16000}).samples);
  EXPECT_EQ(Heard("a.wav", ChannelPolicy::kRefuse), first_);
  Write("a.wav", first_, Talk(2, 0.2));
  EXPECT_THAT(ErrorOf([] { Heard("a.wav", ChannelPolicy::kRefuse); }), HasSubstr("--channel"));
}

TEST_F(TwoChannels, ASegmentIsReadFromTheChannelThatSpeaksInIt) {
  Write("call.wav", first_, second_);
  EXPECT_EQ(Read("call.wav", {}, {4, 8}), Vector(second_.begin() + 64000, second_.end()));
}

TEST_F(TwoChannels, MixingNeverCancelsTheSpeech) {
  Write("a.wav", first_, Scaled(first_, -1));
  EXPECT_EQ(Read("a.wav", {.mix = true}), first_);
}

}  // namespace
}  // namespace timbre
