#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "audio/decoder.h"
#include "corpus/segments.h"
#include "table/random_access_reader.h"

namespace timbre {

struct UtteranceOptions {
  std::string segments;
  ChannelOptions channels;

  void Register(Options& options) {
    options.Add("segments", &segments,
                "File of \"utterance recording start end [channel]\" lines that cut the recordings");
    channels.Register(options);
  }
};

// Reads the items of a table, or with `segments`, the utterances cut from its recordings.
// T is AudioSource, or a variant that can hold one.
template <class T>
class UtteranceReader {
 public:
  UtteranceReader(const std::string& rspecifier, const std::string& segments) {
    if (segments.empty()) {
      whole_ = std::make_unique<TableReader<T>>(rspecifier);
      specifier_ = whole_->Specifier();
    } else {
      recordings_ = std::make_unique<RandomAccessReader<AudioSource>>(rspecifier);
      segments_ = std::make_unique<LineReader>(segments);
      specifier_ = {.is_script = true, .rxfilename = segments, .permissive = recordings_->Permissive()};
    }
  }

  // The specifier of the list that gives the keys: the table, or the segments file.
  const Rspecifier& Specifier() const { return specifier_; }

  std::optional<Item<T>> Next() {
    if (whole_) return whole_->Next();
    if (!segments_->Next()) {
      recordings_->Close();
      return std::nullopt;
    }
    const ScriptLine line = ParseScriptLine(*segments_);
    // Neighbouring segments share their recording, so that its command runs once.
    if (const std::string_view name = Split(line.value)[0]; name != recording_name_) {
      recording_name_ = name;
      recording_ = std::async(std::launch::deferred, recordings_->Loader(recording_name_));
    }
    const std::string origin = recordings_->SourceOf(recording_name_);
    return Item<T>{std::string(line.key), segments_->Where(),
                   [fields = std::string(line.value), recording = recording_]() -> T {
                     const Excerpt excerpt = Segment::Parse(fields).excerpt;
                     AudioSource source = recording.get();
                     source.excerpt = excerpt;
                     return source;
                   },
                   origin.empty() ? "" : Format("{}\n{}", origin, line.value)};
  }

 private:
  Rspecifier specifier_;
  std::unique_ptr<TableReader<T>> whole_;
  std::unique_ptr<RandomAccessReader<AudioSource>> recordings_;
  std::unique_ptr<LineReader> segments_;
  std::string recording_name_;
  std::shared_future<AudioSource> recording_;
};

}  // namespace timbre
