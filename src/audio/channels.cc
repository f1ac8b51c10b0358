#include "audio/channels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "audio/effects.h"
#include "audio/spectrum.h"
#include "audio/speech_detection.h"
#include "base/log.h"
#include "table/dot.h"

namespace timbre {

namespace {

constexpr int64_t kBlockSamples = 16384;

void RemoveMean(std::span<float> values) {
  const auto mean = static_cast<float>(std::reduce(values.begin(), values.end(), 0.0) / std::ssize(values));
  for (float& value : values) value -= mean;
}

// The unnormalised covariance of each pair of channels, with the DC offset removed block by block.
class Covariance {
 public:
  explicit Covariance(const ChannelMixer& channels)
      : sums_(channels.reader->NumChannels(), channels.reader->NumChannels()) {
    for (int64_t first = 0; first < channels.num_samples; first += kBlockSamples) {
      Matrix block =
          channels.reader->Read(channels.begin + first, std::min(kBlockSamples, channels.num_samples - first));
      RequireSaneSamples(block.Values());
      for (int64_t a = 0; a < block.Rows(); ++a) {
        const std::span<float> row = block.Row(a);
        RemoveMean(row);
        for (int64_t b = 0; b <= a; ++b) sums_(b, a) = sums_(a, b) += Dot(row, block.Row(b));
      }
    }
  }

  double LevelDb(int channel) const { return 10 * std::log10(sums_(channel, channel) + 1e-30); }
  double Correlation(int a, int b) const { return sums_(a, b) / std::sqrt(sums_(a, a) * sums_(b, b) + 1e-60); }

  // Negates the weight of each channel that is negatively correlated with the channels before it.
  Vector AlignPolarity(Vector weights) const {
    constexpr double kOpposed = -0.25;
    for (int a = 0; a < std::ssize(weights); ++a) {
      double agreement = 0;
      for (int b = 0; b < a; ++b) agreement += weights[b] == 0 ? 0 : std::copysign(1.0, weights[b]) * Correlation(a, b);
      if (agreement < kOpposed) weights[a] = -weights[a];
    }
    return weights;
  }

  // The first of `channels`, unless another is louder by more than `margin_db`.
  int FirstOrLoudest(const std::vector<int>& channels, double margin_db) const {
    const int loudest = std::ranges::max(channels, {}, [&](int channel) { return LevelDb(channel); });
    return LevelDb(loudest) > LevelDb(channels[0]) + margin_db ? loudest : channels[0];
  }

 private:
  BasicMatrix<double> sums_;
};

// The energy envelope of a channel's speech in the telephone band. Two microphones in one room differ in phase and
// frequency response, but have the same envelope.
struct Envelope {
  int channel = 0;
  std::vector<double> levels;  // The energy of the 100 ms that start at each frame, in dB relative to `loud_db`.
  std::vector<int64_t> loud_frames;
  double loud_db = 0;
  bool is_voice = false;

  // `loud_frames` stays empty if the channel has no speech.
  static Envelope Of(int channel, const AudioView& audio) {
    constexpr int64_t kSmoothedFrames = 10;
    constexpr double kSampleSeconds = 30;
    const auto read_band = [&](int64_t first, int64_t count) {
      return TelephoneBand({audio.read(first, count), audio.rate}).samples;
    };
    const auto [speech, frame_levels, frame_seconds] = SpeechActivity::Of({read_band, audio.num_samples, audio.rate});
    Envelope envelope{channel};
    std::vector<double> powers;
    for (const double level : frame_levels) powers.push_back(std::pow(10, level / 10));
    for (auto frame = powers.begin(); frame != powers.end(); ++frame)
      envelope.levels.push_back(
          10 * std::log10(std::reduce(frame, frame + std::min(kSmoothedFrames, powers.end() - frame))));

    std::vector<int64_t>& frames = envelope.loud_frames;
    for (const auto& [start, end] : speech) {
      for (int64_t i = std::llround(start / frame_seconds); i < std::min<double>(end / frame_seconds, powers.size());
           ++i)
        frames.push_back(i);
    }
    if (frames.empty()) return envelope;
    std::ranges::sort(frames, {}, [&](int64_t frame) { return envelope.levels[frame]; });
    envelope.loud_db = envelope.levels[frames[frames.size() * 9 / 10]];
    for (double& level : envelope.levels) level -= envelope.loud_db;
    std::erase_if(frames, [&](int64_t frame) { return envelope.levels[frame] < -10; });

    AudioView sample = ConcatenateSpeech(audio, speech);
    sample.num_samples = std::min<int64_t>(sample.num_samples, std::llround(kSampleSeconds * audio.rate));
    envelope.is_voice = SpeechSpectrum::Of(sample).is_voice;
    return envelope;
  }

  double LevelAt(int64_t frame) const { return levels[std::clamp<int64_t>(frame, 0, std::ssize(levels) - 1)]; }

  // Whether `other`, `delay` frames later, is nearly silent during at least a second of this channel's loud speech.
  bool HasSpeechAbsentFrom(const Envelope& other, int64_t delay) const {
    return std::ranges::count_if(
               loud_frames, [&](int64_t frame) { return levels[frame] - other.LevelAt(frame + delay) > 20; }) >= 100;
  }

  // The correlation of the two envelopes, over the frames in which either channel has sound.
  double Correlation(const Envelope& other, int64_t delay) const {
    constexpr double kFloorDb = -20;
    std::array<Vector, 2> active;
    for (int64_t frame = 0; frame < std::ssize(levels); ++frame) {
      const std::array pair = {levels[frame], other.LevelAt(frame + delay)};
      if (std::ranges::max(pair) <= kFloorDb) continue;
      for (const int i : {0, 1}) active[i].push_back(static_cast<float>(std::max(pair[i], kFloorDb)));
    }
    for (Vector& values : active) RemoveMean(values);
    return Dot(active[0], active[1]) / std::sqrt(Dot(active[0], active[0]) * Dot(active[1], active[1]) + 1e-30);
  }

  // Whether the envelopes differ at every delay that an echo may have, up to 300 ms either way.
  bool DiffersFrom(const Envelope& other) const {
    constexpr double kLeastCorrelation = 0.8;
    for (int64_t delay = 0; delay <= 30; delay = delay > 0 ? -delay : 2 - delay) {
      if (!HasSpeechAbsentFrom(other, delay) && !other.HasSpeechAbsentFrom(*this, -delay) &&
          Correlation(other, delay) >= kLeastCorrelation)
        return false;
    }
    return true;
  }
};

std::vector<Envelope> ChannelsWithSpeech(const ChannelMixer& channels) {
  std::vector<Envelope> envelopes;
  for (int channel = 0; channel < channels.reader->NumChannels(); ++channel)
    envelopes.push_back(Envelope::Of(channel, channels.Mix(channels.OneHotWeights(channel))));
  const bool has_voice = std::ranges::any_of(envelopes, &Envelope::is_voice);
  std::erase_if(envelopes,
                [&](const Envelope& own) { return own.loud_frames.empty() || (has_voice && !own.is_voice); });
  return envelopes;
}

// Keeps the loudest channel of each group of channels with matching envelopes.
std::vector<Envelope> DistinctChannels(std::vector<Envelope> envelopes) {
  std::ranges::stable_sort(envelopes, std::greater(), &Envelope::loud_db);
  std::vector<Envelope> distinct;
  for (Envelope& envelope : envelopes) {
    if (std::ranges::all_of(distinct, [&](const Envelope& kept) { return envelope.DiffersFrom(kept); }))
      distinct.push_back(std::move(envelope));
  }
  return distinct;
}

}  // namespace

void ChannelOptions::Register(Options& options) {
  options.Add("channel", &channel,
              "Channel to read, from 0, counting on through further tracks; -1 goes by where the speech is", {-1});
  options.Add("mix-channels", &mix, "Read the mean of all channels");
}

AudioView ChannelMixer::Mix(Vector weights) const {
  const auto read = [*this, weights = std::move(weights)](int64_t first, int64_t count) {
    // A damaged header may declare far more than is there, so a long range is read in blocks.
    if (weights.size() == 1 && weights[0] == 1 && count > 0 && count <= 1 << 20) {
      Vector samples = reader->Read(begin + first, count).TakeValues();
      RequireSaneSamples(samples);
      return samples;
    }
    Vector samples;
    samples.reserve(std::min<int64_t>(count, 1 << 24));
    for (int64_t done = 0; done < count; done += kBlockSamples) {
      const Matrix block = reader->Read(begin + first + done, std::min(kBlockSamples, count - done));
      samples.resize(done + block.Cols());
      for (int64_t channel = 0; channel < block.Rows(); ++channel) {
        const float weight = weights[channel];
        if (weight == 0) continue;
        const std::span<const float> row = block.Row(channel);
        for (size_t i = 0; i < row.size(); ++i) samples[done + i] += weight * row[i];
      }
    }
    RequireSaneSamples(samples);
    return samples;
  };
  return {read, num_samples, static_cast<double>(reader->Rate())};
}

Vector ChannelMixer::OneHotWeights(int channel) const {
  Vector weights(reader->NumChannels());
  weights[channel] = 1;
  return weights;
}

Vector ChannelMixer::MeanWeights() const {
  return Covariance(*this).AlignPolarity(Vector(reader->NumChannels(), 1.0F / reader->NumChannels()));
}

Vector ChannelMixer::ChooseWeights(ChannelPolicy several_speakers, const std::string& name) const {
  constexpr double kClearlyLouderDb = 6;
  constexpr double kFarLouderDb = 20;
  constexpr double kMostGainDb = 30;
  const Covariance covariance(*this);
  const auto pick_one = [&](const std::vector<int>& channels) {
    return OneHotWeights(several_speakers == ChannelPolicy::kTakeFirst
                             ? channels[0]
                             : covariance.FirstOrLoudest(channels, kClearlyLouderDb));
  };
  std::vector<int> all(reader->NumChannels());
  std::iota(all.begin(), all.end(), 0);
  // Most stereo files hold copies of one signal, and those need no speech detection.
  if (std::ranges::all_of(all, [&](int channel) { return std::abs(covariance.Correlation(0, channel)) > 0.9999; }))
    return pick_one(all);

  const std::vector<Envelope> speaking = ChannelsWithSpeech(*this);
  if (speaking.empty()) return OneHotWeights(covariance.FirstOrLoudest(all, kFarLouderDb));
  std::vector<int> numbers;
  for (const Envelope& envelope : speaking) numbers.push_back(envelope.channel);
  const std::vector<Envelope> distinct = DistinctChannels(speaking);
  if (distinct.size() == 1) return pick_one(numbers);

  const auto [first, second] = std::minmax(distinct[0].channel, distinct[1].channel);
  if (several_speakers == ChannelPolicy::kRefuse)
    throw Error("its channels {} and {} hold different speech. Choose one with --channel", first, second);
  if (several_speakers == ChannelPolicy::kTakeFirst) {
    if (FirstMention("channels")) {
      Warn(
          "{} has different speech on its channels {} and {}. Taking the first of this and any like it; see --channel "
          "and --mix-channels",
          name, first, second);
    }
    return OneHotWeights(numbers[0]);
  }
  // Equalise the channels' levels, so that a quiet speaker is not taken for silence.
  Vector weights(all.size());
  for (const Envelope& envelope : distinct)
    weights[envelope.channel] =
        static_cast<float>(std::pow(10, std::min(distinct[0].loud_db - envelope.loud_db, kMostGainDb) / 20));
  return covariance.AlignPolarity(weights);
}

}  // namespace timbre
