#include "corpus/durations.h"

#include <algorithm>
#include <functional>
#include <future>

#include "audio/decoder.h"
#include "base/cpu.h"
#include "base/log.h"
#include "corpus/segments.h"

namespace timbre {
namespace {

double FrameShiftSeconds(const DataLists& data) {
  for (const std::string_view line : Split(data.feature_record, "\r\n")) {
    const Assignment option = ParseAssignment(line);
    if (option.name == "frame-shift") return ParseNumber<double>(option.value.value_or("")) / 1000;
  }
  Log("{} records no frame shift, so 10 ms is assumed", Quote(data.Dir()));
  return 0.01;
}

struct Length {
  int64_t samples;
  int rate;
};

Length LengthOfRecording(const DataLists& data, const Segment& segment) {
  const auto source = ReadObject<AudioSource>(std::string(FindRecording(data.At("wav.scp"), segment).value));
  const Decoder decoder(source, {.channel = std::max(segment.excerpt.channel, 0)});
  return {decoder.NumSamples(), decoder.Rate()};
}

// Makes for each utterance a function that measures it on any thread. Consecutive segments open their recording once.
class DurationMeasurer {
 public:
  explicit DurationMeasurer(const DataLists& data)
      : data_(data), frame_shift_seconds_(data.Has("wav.scp") ? 0 : FrameShiftSeconds(data)) {}

  std::function<double()> For(const ScriptLine& line) {
    const Segment segment = data_.Has("segments") ? Segment::Parse(line.value) : Segment{std::string(line.key)};
    const Excerpt excerpt = segment.excerpt;
    if (!data_.Has("wav.scp")) {
      return [this, excerpt, key = line.key] {
        if (excerpt.end_seconds > 0) return excerpt.end_seconds - excerpt.start_seconds;
        return frame_shift_seconds_ * ReadObject<Matrix>(std::string(data_.At("feats.scp").Find(key)->value)).Rows();
      };
    }
    if (segment.recording != previous_.recording || excerpt.channel != previous_.excerpt.channel)
      length_ = std::async(std::launch::deferred, LengthOfRecording, std::cref(data_), segment);
    previous_ = segment;
    return [excerpt, length = length_] {
      const auto [samples, rate] = length.get();
      const auto [begin, end] = SampleRangeOf(excerpt, samples, rate);
      return static_cast<double>(end - begin) / rate;
    };
  }

 private:
  const DataLists& data_;
  double frame_shift_seconds_;
  Segment previous_;
  std::shared_future<Length> length_;
};

}  // namespace

Script MeasureDurations(const DataLists& data, const JobOptions& options) {
  DurationMeasurer measurer(data);
  const Script& list = data.At(data.Has("segments") ? "segments" : data.Has("wav.scp") ? "wav.scp" : "feats.scp");
  Script durations = Script::Empty("utt2dur");
  TableJob job(options, {.rxfilename = list.Name()}, std::ssize(list.Lines()));
  for (const ScriptLine& line : list.Lines()) {
    const auto measure = WithContext(list.Where(line), [&] { return measurer.For(line); });
    job.Add(std::string(line.key), list.Where(line), [&, measure] {
      return [&, seconds = measure()] { durations.Add({line.key, Format("{:.9g}", seconds)}); };
    });
  }
  job.Finish();
  return durations;
}

void EnsureDurations(DataLists& data) {
  if (data.Has("utt2dur") && data.At("utt2dur").Lines().size() == data.Utterances().size()) return;
  Log("measuring durations; get-utt2dur would store them");
  data.Set("utt2dur", MeasureDurations(data, {.num_threads = AvailableCores()}));
}

double SecondsOf(const DataLists& data, std::string_view utterance) {
  return ParseNumber<double>(data.At("utt2dur").Find(utterance)->value);
}

}  // namespace timbre
