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
  // Calls Add for each key. A few dozen at once are faster, since their cache misses overlap.
  std::vector<int32_t> AddAll(std::span<const std::string> keys);
  // Returns -1 if the key is absent.
  int32_t Find(std::string_view key) const;
  const std::vector<std::string>& Keys() const { return keys_; }
  int64_t Size() const { return std::ssize(keys_); }

 private:
  // Millions of trials each look up two keys, so this is an open-addressing table that holds no copy of the keys.
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
  };
  size_t FindSlot(std::string_view key, uint32_t hash) const;

  std::vector<std::string> keys_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

enum class TrialLabel : uint8_t { kNone, kTarget, kNontarget };

// Parses "target", "tgt", "nontarget", "non-target" or "imp", in any case. Any other word gives kNone.
TrialLabel ParseTrialLabel(std::string_view word);

struct Trial {
  int32_t enroll;
  int32_t test;
  TrialLabel label;
};

// A list of verification trials, read in the layout of Kaldi ("a b target", the label optional), VoxCeleb ("1 a b"),
// CN-Celeb ("a b 1") or NIST (named columns).
struct TrialList {
  std::string name;
  KeyIndex enroll_keys;
  KeyIndex test_keys;
  std::vector<Trial> trials;

  static TrialList Read(const std::string& rxfilename);

  void RequireLabels() const;
  // Returns the trial's two keys, as "a b".
  std::string Describe(const Trial& trial) const;
};

}  // namespace timbre
