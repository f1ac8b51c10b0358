#include "audio/wave.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "audio/effects.h"
#include "base/error.h"
#include "base/log.h"

namespace timbre {

void RequireLengthWithinLimit(double num_samples) {
  constexpr double kMostSamples = 1e9;
  if (num_samples > kMostSamples)
    throw Error("it takes {:.0f} samples, above the limit of {:.0f} for one utterance. Cut it with --segments",
                num_samples, kMostSamples);
}

// Float files may exceed full scale; some hold 16-bit values. Far beyond that, a frame's power would overflow.
void RequireSaneSamples(std::span<const float> samples) {
  if (!(Peak(samples) < 1e14F)) throw Error("it holds samples that are NaN, infinite or absurdly large");
}

void RequireUsableRate(double rate) {
  constexpr int kLowest = 1000;
  constexpr int kHighest = std::numeric_limits<int>::max();
  if (!(rate >= kLowest)) throw Error("it has a rate of {} Hz, below the limit of {}", rate, kLowest);
  if (rate > kHighest) throw Error("it has a rate of {} Hz, above the limit of {}", rate, kHighest);
}

namespace {

// `chunks` go between the format and the samples.
void WriteWav(Output& output, const Wave& wave, std::string_view chunks) {
  RequireLengthWithinLimit(static_cast<double>(wave.samples.size()));
  std::vector<int16_t> samples(wave.samples.size());
  std::ranges::transform(wave.samples, samples.begin(), [](float sample) {
    return static_cast<int16_t>(std::lrint(std::clamp(sample, -kFullScale, kFullScale - 1)));
  });
  if (std::ranges::any_of(wave.samples, [](float sample) { return std::abs(sample) > kFullScale; }) &&
      FirstMention("clipping")) {
    Warn("some samples are beyond full scale, and are clipped to fit 16 bits");
  }
  const auto data_bytes = static_cast<uint32_t>(2 * samples.size());
  const auto rate = static_cast<uint32_t>(std::lround(wave.rate));
  output.Write("RIFF");
  output.WriteValue<uint32_t>(36 + chunks.size() + data_bytes);
  output.Write("WAVEfmt ");
  output.WriteValue<uint32_t>(16);  // The size of this chunk.
  output.WriteValue<uint16_t>(1);   // PCM.
  output.WriteValue<uint16_t>(1);   // Channels.
  output.WriteValue<uint32_t>(rate);
  output.WriteValue<uint32_t>(2 * rate);  // Bytes a second.
  output.WriteValue<uint16_t>(2);         // Bytes a frame.
  output.WriteValue<uint16_t>(16);        // Bits a sample.
  output.Write(chunks);
  output.Write("data");
  output.WriteValue(data_bytes);
  output.WriteValues(samples.data(), samples.size());
}

}  // namespace

void Codec<Wave>::Write(Output& output, const Wave& wave, bool binary) {
  if (!binary) throw UsageError("audio has no text form. Remove the t from the wspecifier");
  WriteWav(output, wave, {});
}

void Codec<TaggedWave>::Write(Output& output, const TaggedWave& audio, bool /*binary*/) {
  using namespace std::string_view_literals;
  WriteWav(output, audio.wave, output.IsFile() ? "LIST\x14\0\0\0INFOISFT\x08\0\0\0Timbre\0\0"sv : ""sv);
}

}  // namespace timbre
