#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "table/script.h"

namespace timbre {

enum class KeyKind { kUtterance, kSpeaker, kRecording };
using KeyList = std::vector<std::string_view>;

// The sorted utterances of each speaker. The views point into the DataLists that made the map.
using SpeakerMap = std::map<std::string_view, KeyList>;

// All the lists of a Kaldi data directory, for the tools that make and change one: wav.scp, segments, feats.scp,
// vad.scp, cmvn.scp, text, and any utt2*, spk2* or reco2*. spk2utt is not held, since it follows from utt2spk.
class DataLists {
 public:
  // With `lenient`, a repeated line is kept once instead of being an error.
  static DataLists Read(const std::string& dir, bool lenient = false);
  // Lists in `dir` that would change or be removed are first copied to `dir`/.backup, or to .backup/2 and so on. If the
  // process is killed while writing, Read returns that backup until a later Write completes.
  void Write(const std::string& dir) const;

  bool Has(const std::string& name) const { return lists_.contains(name); }
  // Throws if there is no such list.
  const Script& At(const std::string& name) const;
  const std::map<std::string, Script>& All() const { return lists_; }
  void Set(const std::string& name, Script list) { lists_.insert_or_assign(name, std::move(list)); }
  void Remove(const std::string& name) { lists_.erase(name); }
  KeyKind KindOf(const std::string& name) const;
  const std::string& Dir() const { return dir_; }

  const std::vector<ScriptLine>& Utterances() const { return At("utt2spk").Lines(); }
  SpeakerMap Speakers() const;
  // The sorted keys of the utterances in utt2spk, or of their speakers or recordings.
  KeyList KeysInUse(KeyKind kind) const;

  // Keeps the utterances whose utt2spk line is `wanted`, and drops from every list the lines that they do not need.
  void Keep(const std::function<bool(const ScriptLine&)>& wanted);

  // Returns a copy that has only these utterances, in time proportional to the size of the result.
  DataLists Pick(KeyList utterances) const;

  // Returns a text such as "12 utterances of 3 speakers".
  std::string Describe() const;

  // The text of feats.conf, which is copied along with feats.scp; empty if there is none.
  std::string feature_record;

 private:
  std::string dir_;
  std::map<std::string, Script> lists_;
};

// Throws if a tool was killed while it replaced the lists of `dir`.
void RequireFinishedLists(const std::string& dir);

// Whether a list gives a label that some keys may lack, such as utt2lang or text, rather than data.
bool IsLabelList(const std::string& name);

void RequireOneWordValues(const Script& list);

// Warns if sorting by utterance does not also sort by speaker, which Kaldi requires.
void WarnOfSpeakerOrder(const Script& utt2spk);

}  // namespace timbre
