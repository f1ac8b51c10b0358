#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "audio/audio_reader.h"
#include "audio/resample.h"
#include "audio/sample_store.h"

namespace timbre {

// Lays decoded samples out at the times that a player shows. Dropouts and late starts become silence, streams follow
// one another, and each track's channels come after those of the track before.
class Timeline {
 public:
  // The highest rate, and each track's most channels.
  struct Layout {
    int rate = 0;
    std::map<int, int64_t> channels;

    bool operator==(const Layout&) const = default;
  };

  // What `layout` lacks is taken from the first samples.
  explicit Timeline(const Layout& layout) : layout_(layout), needed_(layout) {}

  // `samples` has a row for each channel. `seconds` is their time within the stream, if the container tells it.
  void Add(int track_number, const Matrix& samples, int rate, std::optional<double> seconds = {});
  // The next stream starts where the longest track has ended.
  void EndStream();

  // If later samples had a higher rate or more channels than the first, the layout to decode them all again with.
  std::optional<Layout> WiderLayout() const { return needed_ == layout_ ? std::nullopt : std::optional(needed_); }
  // After the last EndStream. The result may be read from any thread.
  std::shared_ptr<AudioReader> Finish();

 private:
  struct Track {
    std::vector<SampleStore> channels;
    std::vector<Resampler> resamplers;  // One for each channel, from `rate`.
    int rate = 0;
    double end_seconds = 0;  // Of its samples so far, on the stream's clock.
  };

  Track& FindTrack(int number, int64_t channels);
  void FillUpTo(double seconds, Track& track);
  static void Drain(Track& track);

  Layout layout_;
  Layout needed_;
  std::map<int, Track> tracks_;
  int64_t stream_start_ = 0;
};

}  // namespace timbre
