#include "corpus/durations.h"

#include <algorithm>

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

double Measure(const DataLists& data, std::string_view key, double frame_shift_seconds) {
  Segment segment{std::string(key)};
  if (data.Has("segments")) segment = Segment::Parse(data.At("segments").Find(key)->value);
  if (segment.excerpt.end_seconds > 0) return segment.excerpt.end_seconds - segment.excerpt.start_seconds;
  if (!data.Has("wav.scp"))
    return frame_shift_seconds * ReadObject<Matrix>(std::string(data.At("feats.scp").Find(key)->value)).Rows();
  auto source = ReadObject<AudioSource>(std::string(FindRecording(data.At("wav.scp"), segment).value));
  source.excerpt = segment.excerpt;
  const Decoder decoder(source, {.channel = 0});
  return static_cast<double>(decoder.NumSamples()) / decoder.Rate();
}

}  // namespace

Script MeasureDurations(const DataLists& data, const JobOptions& options) {
  const double frame_shift_seconds = data.Has("wav.scp") ? 0 : FrameShiftSeconds(data);
  const Script& list = data.At(data.Has("segments") ? "segments" : data.Has("wav.scp") ? "wav.scp" : "feats.scp");
  Script durations = Script::Empty("utt2dur");
  TableJob job(options, {.rxfilename = list.Name()}, std::ssize(list.Lines()));
  for (const ScriptLine& line : list.Lines()) {
    job.Add(std::string(line.key), list.Where(line), [&] {
      return [&, seconds = Measure(data, line.key, frame_shift_seconds)] {
        durations.Add({line.key, Format("{:.9g}", seconds)});
      };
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
