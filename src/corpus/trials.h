#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace timbre {

// Gives each distinct key a number, from 0.
class KeyIndex {
 public:
  int32_t Add(std::string_view key);
  // -1 if absent.
  int32_t Find(std::string_view key) const;
  const std::vector<std::string>& Keys() const { return keys_; }

 private:
  std::vector<std::string> keys_;
  std::unordered_map<std::string, int32_t> numbers_;
};

enum class TrialLabel : uint8_t { kNone, kTarget, kNontarget };

struct Trial {
  int32_t enroll;
  int32_t test;
  TrialLabel label;
};

// Trials as Kaldi writes them ("a b target", the label optional) or as VoxCeleb does ("1 a b").
struct TrialList {
  std::string name;
  KeyIndex enroll_keys;
  KeyIndex test_keys;
  std::vector<Trial> trials;

  static TrialList Read(const std::string& rxfilename);

  // "a b".
  std::string Describe(const Trial& trial) const;
};

}  // namespace timbre
