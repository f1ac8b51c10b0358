#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace timbre {

// Gives each distinct key a number, from 0.
class KeyIndex {
 public:
  int32_t Add(std::string_view key);
  // Add for each, but faster for a few dozen: their waits for memory overlap.
  std::vector<int32_t> AddAll(std::span<const std::string> keys);
  // -1 if absent.
  int32_t Find(std::string_view key) const;
  const std::vector<std::string>& Keys() const { return keys_; }
  int64_t Size() const { return std::ssize(keys_); }

 private:
  // Millions of trials each look up two keys, so this is a flat table with no copy of them.
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
  };
  size_t PlaceOf(std::string_view key, uint32_t hash) const;

  std::vector<std::string> keys_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

enum class TrialLabel : uint8_t { kNone, kTarget, kNontarget };

// Of "target", "nontarget", "tgt" or "imp", in any case.
TrialLabel ParseTrialLabel(std::string_view word);

struct Trial {
  int32_t enroll;
  int32_t test;
  TrialLabel label;
};

// Trials as Kaldi writes them ("a b target", the label optional), as VoxCeleb ("1 a b") or CN-Celeb ("a b 1") do, or
// in the columns of one of NIST's lists.
struct TrialList {
  std::string name;
  KeyIndex enroll_keys;
  KeyIndex test_keys;
  std::vector<Trial> trials;

  static TrialList Read(const std::string& rxfilename);

  void RequireLabels() const;
  // "a b".
  std::string Describe(const Trial& trial) const;
};

}  // namespace timbre
