#include "corpus/names.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace timbre {

namespace {

std::string Likeness(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), &std::free);
  const std::string key = KeyFrom(folded ? reinterpret_cast<const char*>(folded.get()) : name);
  return key.substr(0, key.find_last_not_of(".,;:") + 1);
}

}  // namespace

std::string KeyFrom(std::string_view text) {
  std::string key(text);
  for (char& letter : key) {
    if (letter == '/') letter = '-';
    if (static_cast<unsigned char>(letter) <= ' ') letter = '_';
  }
  return key;
}

const std::string& Spellings::Add(const std::string& name) {
  return first_.try_emplace(Likeness(name), name).first->second;
}

void Spellings::RequireOne(const std::string& name) {
  if (const std::string& first = Add(name); first != name) {
    throw Error(
        "the speakers {} and {} differ only in letter case, spacing, punctuation or Unicode form. Spell them alike, "
        "or rename one",
        Quote(first), Quote(name));
  }
}

}  // namespace timbre
