// Speakers' names as users type them.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

namespace timbre {

// One word, which any shell or list takes. Letters beyond ASCII stay.
std::string KeyFrom(std::string_view text);

bool IsUtf8(std::string_view text);

// With _ for each control character and each kind of white space that Unicode has.
std::string WithoutSpaces(std::string_view text);

// Finds spellings that a reader would take for one name: in another case, width or Unicode form, or with a full stop
// after it.
class Spellings {
 public:
  // The first spelling that was given of this name.
  const std::string& Add(const std::string& name);
  // Adds `name`, and throws if it was spelled otherwise before.
  void RequireOne(const std::string& name);

 private:
  std::unordered_map<std::string, std::string> first_;
};

}  // namespace timbre
