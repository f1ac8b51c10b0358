#include "audio/timeline.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace timbre {

namespace {

class DecodedAudio : public AudioReader {
 public:
  DecodedAudio(std::vector<SampleStore> channels, int rate) : channels_(std::move(channels)), rate_(rate) {}

  int Rate() const override { return rate_; }
  int NumChannels() const override { return static_cast<int>(channels_.size()); }
  int64_t NumSamples() const override { return channels_[0].Size(); }

  Matrix Read(int64_t first, int64_t count) override {
    Matrix samples(NumChannels(), count);
    for (int channel = 0; channel < NumChannels(); ++channel) channels_[channel].Read(first, samples.Row(channel));
    return samples;
  }

 private:
  std::vector<SampleStore> channels_;
  int rate_;
};

}  // namespace

Timeline::Track& Timeline::FindTrack(int number, int64_t channels) {
  Track& track = tracks_[number];
  if (track.channels.empty()) {
    track.channels.resize(layout_.channels.try_emplace(number, channels).first->second);
    for (SampleStore& channel : track.channels) channel.AppendZeros(stream_start_);
  }
  return track;
}

// Fills a gap with silence, ignoring timestamp jitter. A large step back means a clock reset, and drops no audio.
void Timeline::FillUpTo(double seconds, Track& track) {
  constexpr double kShortestGapSeconds = 0.05;
  constexpr double kRestartSeconds = 1;
  constexpr int kLatestHours = 48;
  const double gap = seconds - track.end_seconds;
  if (gap > kShortestGapSeconds) {
    if (gap + static_cast<double>(track.channels[0].Size()) / layout_.rate > kLatestHours * 3600)
      throw Error("it is damaged: its timestamps jump past the limit of {} hours", kLatestHours);
    FlushResamplers(track);
    for (SampleStore& channel : track.channels) channel.AppendZeros(std::llround(gap * layout_.rate));
  }
  if (gap > kShortestGapSeconds || gap < -kRestartSeconds) track.end_seconds = seconds;
}

void Timeline::FlushResamplers(Track& track) {
  for (size_t i = 0; i < track.resamplers.size(); ++i) track.channels[i].Append(track.resamplers[i].Finish());
  track.resamplers.clear();
  track.rate = 0;
}

void Timeline::Add(int track_number, const Matrix& samples, int rate, std::optional<double> seconds) {
  RequireUsableRate(rate);
  if (layout_.rate == 0) layout_.rate = rate;
  needed_.rate = std::max(needed_.rate, rate);
  needed_.channels[track_number] = std::max(needed_.channels[track_number], samples.Rows());
  Track& track = FindTrack(track_number, samples.Rows());
  if (seconds) FillUpTo(*seconds, track);
  if (rate != track.rate) {
    FlushResamplers(track);
    track.rate = rate;
    while (track.resamplers.size() < track.channels.size()) track.resamplers.emplace_back(rate, layout_.rate);
  }
  for (int64_t i = 0; i < std::ssize(track.channels); ++i) {
    // A mono stretch of a stereo track plays on both sides.
    const std::span<const float> row = samples.Row(i % samples.Rows());
    track.channels[i].Append(track.resamplers[i].Convert({row.begin(), row.end()}));
  }
  track.end_seconds += static_cast<double>(samples.Cols()) / rate;
}

void Timeline::EndStream() {
  for (auto& [number, track] : tracks_) {
    FlushResamplers(track);
    track.end_seconds = 0;
    stream_start_ = std::max(stream_start_, track.channels[0].Size());
  }
  for (auto& [number, track] : tracks_) {
    for (SampleStore& channel : track.channels) channel.AppendZeros(stream_start_ - channel.Size());
  }
}

std::shared_ptr<AudioReader> Timeline::Finish() {
  if (stream_start_ == 0) throw Error("it holds no samples");
  std::vector<SampleStore> channels;
  for (auto& [number, track] : tracks_) std::ranges::move(track.channels, std::back_inserter(channels));
  for (SampleStore& channel : channels) channel.Finish();
  return std::make_shared<DecodedAudio>(std::move(channels), layout_.rate);
}

}  // namespace timbre
