#include "table/specifier.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

namespace {

std::vector<std::string_view> FlagsOf(std::string_view text) { return Split(text.substr(0, text.find(':')), ", "); }

void RequireSpecifier(const std::string& text) {
  if (IsSpecifier(text)) return;
  throw UsageError("{} does not name a table. Write {}", Quote(text),
                   Quote((text.ends_with(".scp") ? "scp:" : "ark:") + text));
}

}  // namespace

bool IsSpecifier(std::string_view text) {
  return text.find(':') != std::string_view::npos &&
         std::ranges::any_of(FlagsOf(text), [](std::string_view word) { return word == "ark" || word == "scp"; });
}

Rspecifier Rspecifier::Parse(const std::string& text) {
  RequireSpecifier(text);
  Rspecifier result{.rxfilename = text.substr(text.find(':') + 1)};
  int kinds = 0;
  for (const std::string_view word : FlagsOf(text)) {
    const bool on = !word.starts_with('n');
    const std::string_view letter = word.substr(on ? 0 : 1);
    if (word == "ark" || word == "scp") {
      result.is_script = word == "scp";
      ++kinds;
    } else if (letter == "s") {
      result.sorted = on;
    } else if (letter == "cs") {
      result.called_sorted = on;
    } else if (letter == "p") {
      result.permissive = on;
    } else if (letter != "o" && word != "bg" && word != "b" && word != "t") {  // Hints that change no result.
      throw UsageError("{} in {} is not a reading option (o, s, cs, p, bg, b, t)", Quote(word), Quote(text));
    }
  }
  if (kinds != 1) throw UsageError("{}: read either ark or scp, not both", Quote(text));
  return result;
}

Wspecifier Wspecifier::Parse(const std::string& text) {
  RequireSpecifier(text);
  const std::string target = text.substr(text.find(':') + 1);
  Wspecifier result;
  for (const std::string_view word : FlagsOf(text)) {
    if (word == "ark") {
      if (result.script) throw UsageError("{}: ark comes first, as in ark,scp:x.ark,x.scp", Quote(text));
      result.archive = target;
    } else if (word == "scp") {
      result.script = target;
    } else if (word == "b" || word == "t") {
      result.binary = word == "b";
    } else if (word == "f" || word == "nf") {
      result.flush = word == "f";
    } else if (word == "p") {
      result.permissive = true;
    } else if (word == "abs") {
      result.absolute = true;
    } else {
      throw UsageError("{} in {} is not a writing option (b, t, f, nf, p, abs)", Quote(word), Quote(text));
    }
  }
  if (result.archive && result.script) {
    const size_t comma = target.find(',');
    if (comma == std::string::npos) throw UsageError("{} needs two names, as in ark,scp:x.ark,x.scp", Quote(text));
    result.archive = target.substr(0, comma);
    result.script = target.substr(comma + 1);
  }
  return result;
}

}  // namespace timbre
