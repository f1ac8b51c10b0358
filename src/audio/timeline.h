#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "audio/audio_reader.h"
#include "audio/resample.h"
#include "audio/sample_store.h"

namespace timbre {

// Assembles decoded blocks into one recording, at the times that a player shows. Dropouts and late starts become
// silence, streams are concatenated, and each track's channels follow those of the previous track.
class Timeline {
 public:
  // The highest sample rate, and the largest number of channels of each track.
  struct Layout {
    int rate = 0;
    std::map<int, int64_t> channels;

    bool operator==(const Layout&) const = default;
  };

  // A rate or channel count that `layout` lacks is taken from the first samples.
  explicit Timeline(const Layout& layout) : layout_(layout), needed_(layout) {}

  // `samples` has a row for each channel. `seconds` is their time within the stream, if the container has timestamps.
  void Add(int track_number, const Matrix& samples, int rate, std::optional<double> seconds = {});
  // The next stream starts where the longest track has ended.
  void EndStream();

  // If later samples had a higher rate or more channels than the first, returns the layout to decode again with.
  std::optional<Layout> WiderLayout() const { return needed_ == layout_ ? std::nullopt : std::optional(needed_); }
  // Call Finish after the last EndStream. The result may be read from any thread.
  std::shared_ptr<AudioReader> Finish();

 private:
  struct Track {
    std::vector<SampleStore> channels;
    std::vector<Resampler> resamplers;  // One for each channel, converting from `rate`.
    int rate = 0;
    double end_seconds = 0;  // The end of the samples so far, on the stream's clock.
  };

  Track& FindTrack(int number, int64_t channels);
  void FillUpTo(double seconds, Track& track);
  static void FlushResamplers(Track& track);

  Layout layout_;
  Layout needed_;
  std::map<int, Track> tracks_;
  int64_t stream_start_ = 0;
};

}  // namespace timbre
