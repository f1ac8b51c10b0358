#include "audio/wave.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/log.h"

namespace timbre {

void RequireHoldable(double num_samples) {
  constexpr double kMostSamples = 1e9;
  if (num_samples > kMostSamples)
    throw Error("it takes {:.0f} samples, above the limit of {:.0f} for one utterance. Cut it with --segments",
                num_samples, kMostSamples);
}

void Codec<Wave>::Write(Output& output, const Wave& wave, bool binary) {
  if (!binary) throw UsageError("audio has no text form. Remove the t from the wspecifier");
  RequireHoldable(static_cast<double>(wave.samples.size()));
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
  output.WriteValue<uint32_t>(36 + data_bytes);
  output.Write("WAVEfmt ");
  output.WriteValue<uint32_t>(16);  // The size of this chunk.
  output.WriteValue<uint16_t>(1);   // PCM.
  output.WriteValue<uint16_t>(1);   // Channels.
  output.WriteValue<uint32_t>(rate);
  output.WriteValue<uint32_t>(2 * rate);  // Bytes a second.
  output.WriteValue<uint16_t>(2);         // Bytes a frame.
  output.WriteValue<uint16_t>(16);        // Bits a sample.
  output.Write("data");
  output.WriteValue(data_bytes);
  output.WriteValues(samples.data(), samples.size());
}

}  // namespace timbre
