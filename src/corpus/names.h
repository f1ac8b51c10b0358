// Turns the names that users type into keys, and detects two spellings of one speaker's name.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace timbre {

// Makes `text` one word, by replacing white space with _ and / with -. Non-ASCII letters stay.
std::string KeyFrom(std::string_view text);

bool IsUtf8(std::string_view text);

// Replaces each control character and each kind of Unicode white space with _.
std::string WithoutSpaces(std::string_view text);

// Detects names that differ only in case, character width, Unicode form or trailing punctuation.
class NameSpellingChecker {
 public:
  // Adds `name`, and returns the first spelling of it that was added.
  const std::string& Add(const std::string& name);
  // Adds `name`, and throws if it was spelled otherwise before.
  void RequireSameSpelling(const std::string& name);

 private:
  std::unordered_map<std::string, std::string> first_;
};

}  // namespace timbre
