#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "table/script.h"

namespace timbre {

// What a list's keys are.
enum class KeyKind { kUtterance, kSpeaker, kRecording };

// The utterances of each speaker, in order. It points into the lists that it came from.
using SpeakerMap = std::map<std::string_view, std::vector<std::string_view>>;

// All the lists of a Kaldi data directory, for the tools that make and change one: wav.scp, segments, feats.scp,
// vad.scp, cmvn.scp, text, and any utt2*, spk2* or reco2*. spk2utt is not held, since it follows from utt2spk.
class DataLists {
 public:
  DataLists() = default;
  // With `lenient`, a line that stands twice is kept once.
  static DataLists Read(const std::string& dir, bool lenient = false);
  // Lists in `dir` that this would change or remove are first copied to `dir`/.backup, or to .backup/2 and so on.
  // If it is killed, Read gives the lists of that copy until a later Write is done.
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
  // Sorted. Those of the utterances in utt2spk: their own keys, their speakers or their recordings.
  std::vector<std::string_view> KeysInUse(KeyKind kind) const;

  // Keeps the utterances whose line in utt2spk is wanted, and in every list only the lines that these need.
  void Keep(const std::function<bool(const ScriptLine&)>& wanted);

  // The same as a copy, in a time that goes with the size of the result.
  DataLists Pick(std::vector<std::string_view> utterances) const;

  // "12 utterances of 3 speakers".
  std::string Describe() const;

  // The text of feats.conf, which goes where feats.scp goes; empty if there is none.
  std::string feature_record;

 private:
  std::string dir_;
  std::map<std::string, Script> lists_;
};

// Throws if a tool was killed while it replaced the lists of `dir`.
void RequireFinishedLists(const std::string& dir);

// Whether a list gives a label that some keys may lack, such as utt2lang or text, rather than data.
bool IsLabelList(const std::string& name);

// Throws unless each line has one word after its key.
void RequireOneWordValues(const Script& list);

// Warns if Kaldi would refuse `utt2spk` for its order.
void WarnOfSpeakerOrder(const Script& utt2spk);

}  // namespace timbre
