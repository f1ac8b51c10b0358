#include "diarize/output/transcript.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/system/system_error.hpp>
#include <cmath>

#include "base/line_reader.h"
#include "base/text.h"
#include "corpus/rttm.h"
#include "diarize/output/readable_json.h"

namespace timbre {

namespace {

class SpeakerFinder {
 public:
  SpeakerFinder(const std::string& rttm, std::string chosen)
      : name_(rttm), turns_(ReadRttm(rttm)), chosen_(std::move(chosen)) {
    for (auto& [recording, turns] : turns_) {
      std::ranges::stable_sort(turns, {}, &Turn::time);
      for (const Turn& turn : turns) longest_ = std::max(longest_, turn.time.Seconds());
    }
  }

  // `named` is the recording that the transcript names, if it names one.
  std::string At(const TimeSpan& time, std::string_view named = {}) const {
    const std::vector<Turn>& turns = TurnsOf(named);
    const auto start = [](const Turn& turn) { return turn.time.start; };
    const auto after = std::ranges::upper_bound(turns, time.end, {}, start);
    const auto last_before = std::ranges::upper_bound(turns, time.start, {}, start);
    // No earlier turn can reach `time`, or end after the last one that starts before it.
    const double earliest = last_before == turns.begin() ? 0 : std::prev(last_before)->time.start - longest_;
    std::map<std::string, double> shared;  // Below 0, minus the distance.
    for (auto turn = std::ranges::lower_bound(turns, earliest, {}, start); turn != turns.end() && turn <= after;
         ++turn) {
      const double seconds = std::min(time.end, turn->time.end) - std::max(time.start, turn->time.start);
      double& sum = shared.try_emplace(turn->speaker, -INFINITY).first->second;
      sum = sum > 0 && seconds > 0 ? sum + seconds : std::max(sum, seconds);
    }
    return std::ranges::max_element(shared, {}, [](const auto& entry) { return entry.second; })->first;
  }

 private:
  const std::vector<Turn>& TurnsOf(std::string_view named) const {
    if (turns_.empty()) throw Error("{} has no turns. Check that the recording has speech", Quote(name_));
    const std::string wanted = RttmField(chosen_.empty() ? named : chosen_);
    if (chosen_.empty() && named.empty()) {
      if (turns_.size() > 1) throw Error("{} has several recordings. Choose one with --recording", Quote(name_));
      return turns_.begin()->second;
    }
    if (!turns_.contains(wanted))
      throw Error("{} has no recording {}. Name one with --recording, such as {}", Quote(name_), Quote(wanted),
                  Quote(turns_.begin()->first));
    return turns_.at(wanted);
  }

  std::string name_;
  ByRecording<Turn> turns_;
  std::string chosen_;
  double longest_ = 0;
};

bool IsTime(const json::value* value) {
  return value != nullptr && value->is_number() && std::isfinite(value->to_number<double>());
}

// The times of a segment or word, as Whisper, whisper.cpp or the transformers pipeline gives them.
std::optional<TimeSpan> TimesIn(const json::object& object) {
  const auto span = [](const json::value* start, const json::value* end, double unit) -> std::optional<TimeSpan> {
    if (!IsTime(start)) return std::nullopt;
    return TimeSpan{unit * start->to_number<double>(), unit * (IsTime(end) ? end : start)->to_number<double>()};
  };
  if (const json::value* offsets = object.if_contains("offsets"); offsets != nullptr && offsets->is_object())
    return span(offsets->get_object().if_contains("from"), offsets->get_object().if_contains("to"), 0.001);
  if (const json::value* pair = object.if_contains("timestamp"); pair != nullptr && pair->is_array())
    return span(pair->get_array().if_contains(0), pair->get_array().if_contains(1), 1);
  return span(object.if_contains("start"), object.if_contains("end"), 1);
}

// Returns how many objects got a speaker.
int64_t AttachInJson(json::value& value, const SpeakerFinder& speakers) {
  int64_t count = 0;
  if (json::array* array = value.if_array()) {
    for (json::value& element : *array) count += AttachInJson(element, speakers);
  } else if (json::object* object = value.if_object()) {
    for (auto& member : *object) count += AttachInJson(member.value(), speakers);
    if (const std::optional<TimeSpan> time = TimesIn(*object)) {
      (*object)["speaker"] = speakers.At(*time);
      ++count;
    }
  }
  return count;
}

// "01:02:03,450" or "02:03.450".
double ParseCueTime(std::string_view text) {
  double seconds = 0;
  for (const std::string_view part : Split(text, ":"))
    seconds = 60 * seconds + ParseNumber<double>(boost::replace_all_copy(std::string(part), ",", "."));
  return seconds;
}

// The text of an SRT cue may hold an arrow too.
bool HasCueTimes(std::string_view line) {
  const size_t arrow = line.find("-->");
  return arrow != std::string_view::npos && line.find(':') < arrow &&
         line.find_first_not_of("0123456789:,. \t") == arrow;
}

TimeSpan ParseCueTimes(std::string_view line) {
  const std::vector<std::string_view> after = Split(line.substr(line.find("-->") + 3));
  if (after.empty()) throw Error("the cue has no end time");
  return {ParseCueTime(Trim(line.substr(0, line.find("-->")))), ParseCueTime(after[0])};
}

std::string CueTag(std::string speaker, bool is_vtt) {
  if (!is_vtt) return Format("[{}] ", speaker);
  for (const auto& [mark, escaped] : {std::pair("&", "&amp;"), {"<", "&lt;"}, {">", "&gt;"}})
    boost::replace_all(speaker, mark, escaped);
  return Format("<v {}>", speaker);
}

// NIST's fields are recording, channel, start, duration, word, confidence, type and speaker.
std::string AttachInCtmLine(std::string_view line, const SpeakerFinder& speakers) {
  const std::vector<std::string_view> fields = Split(line);
  if (fields.empty() || line.starts_with(";;")) return std::string(line);
  if (fields.size() < 5 || fields.size() > 8)
    throw Error("it is no line of a CTM, and the file is neither JSON, SRT nor WebVTT. Check the arguments");
  const auto start = ParseNumber<double>(fields[2]);
  return Format("{} {} {} {}", Join({fields.begin(), fields.begin() + 5}, " "), fields.size() > 5 ? fields[5] : "NA",
                fields.size() > 6 ? fields[6] : "lex",
                speakers.At({start, start + ParseNumber<double>(fields[3])}, fields[0]));
}

std::string AttachInLines(std::string_view text, const std::string& name, const SpeakerFinder& speakers) {
  const bool has_cues = text.find("-->") != std::string_view::npos;
  const bool is_vtt = Trim(text).starts_with("WEBVTT");
  std::string result;
  std::string tag;  // For the first line of a cue's text.
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + (text.substr(line.size()).starts_with("\r\n") ? 2 : 1), text.size()));
    WithContext(Format("{}:{}", name, number), [&] {
      const std::string before = std::exchange(tag, {});
      if (!has_cues && !is_vtt) {
        result += AttachInCtmLine(line, speakers);
      } else if (HasCueTimes(line)) {
        tag = CueTag(speakers.At(ParseCueTimes(line)), is_vtt);
        result += line;
      } else {
        result += Format("{}{}", Trim(line).empty() ? "" : before, line);
      }
    });
    result += '\n';
  }
  return result;
}

}  // namespace

void AttachSpeakers(const std::string& rttm_rxfilename, const std::string& recording,
                    const std::string& transcript_rxfilename, const std::string& wxfilename) {
  const SpeakerFinder speakers(rttm_rxfilename, recording);
  Input input(transcript_rxfilename);
  SkipByteOrderMark(input);
  const std::string text = input.ReadRest();
  if (Trim(text).empty()) throw Error("{} is empty", Quote(input.Name()));
  const FileKind kind{"a transcript with speakers", R"([\s\S]*("speaker": |-->.*\n(\[|<v )| lex \S+\n))"};
  if (Trim(text).find_first_of("{[") != 0)
    return WriteWholeFile(wxfilename, AttachInLines(text, input.Name(), speakers), kind);
  json::value root;
  try {
    json::parse_options options;
    options.numbers = json::number_precision::precise;
    options.allow_invalid_utf8 = true;      // whisper.cpp splits characters between tokens.
    options.allow_infinity_and_nan = true;  // Python writes them.
    root = json::parse(text, {}, options);
  } catch (const boost::system::system_error& error) {
    throw Error("{} is no valid JSON ({}). Write it again", Quote(input.Name()), error.code().message());
  }
  if (AttachInJson(root, speakers) == 0)
    throw Error("{} has no times. Have the recogniser write timestamps", Quote(input.Name()));
  // The mark comes first, since the text before the first speaker may be long.
  if (root.is_object()) {
    json::object marked = {{"speaker_source", "timbre"}};
    marked.insert(root.get_object().begin(), root.get_object().end());
    root = std::move(marked);
  }
  WriteWholeFile(wxfilename, ReadableJson(root) + "\n", {kind.name, R"(\{"speaker_source": |)" + kind.start});
}

}  // namespace timbre
