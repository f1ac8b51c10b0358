#include "corpus/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace timbre {

namespace {

std::string CanonicalName(const std::string& name) {
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const utf8proc_uint8_t*>(name.c_str())), &std::free);
  const std::string key = KeyFrom(folded ? reinterpret_cast<const char*>(folded.get()) : name);
  return key.substr(0, key.find_last_not_of(".,;:") + 1);
}

}  // namespace

std::string KeyFrom(std::string_view text) {
  std::string key = WithoutSpaces(text);
  std::ranges::replace(key, '/', '-');
  return key;
}

bool IsUtf8(std::string_view text) {
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), nullptr, 0,
                            UTF8PROC_STABLE) >= 0;
}

std::string WithoutSpaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &letter);
    const utf8proc_category_t category = size > 0 ? utf8proc_category(letter) : UTF8PROC_CATEGORY_CN;
    const bool is_space = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC;
    const std::string_view bytes = text.substr(0, std::max<utf8proc_ssize_t>(size, 1));
    result += is_space ? "_" : bytes;
    text.remove_prefix(bytes.size());
  }
  return result;
}

const std::string& NameSpellingChecker::Add(const std::string& name) {
  return first_.try_emplace(CanonicalName(name), name).first->second;
}

void NameSpellingChecker::RequireSameSpelling(const std::string& name) {
  if (const std::string& first = Add(name); first != name) {
    throw Error(
        "the speakers {} and {} differ only in letter case, spacing, punctuation or Unicode form. Spell them alike, "
        "or rename one",
        Quote(first), Quote(name));
  }
}

}  // namespace timbre
