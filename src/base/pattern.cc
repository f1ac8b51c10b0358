#include "base/pattern.h"

#include <fnmatch.h>

#include <algorithm>

namespace timbre {

bool MatchesPattern(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 || fnmatch((pattern + ".*").c_str(), name.c_str(), 0) == 0;
}

bool MatchesAny(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return MatchesPattern(pattern, name); });
}

void RequireMatches(std::string_view option, const std::vector<std::string>& patterns,
                    const std::vector<std::string>& names) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return MatchesPattern(pattern, name); })) {
      throw Error("{}: the pattern {} matches no tensor. The nearest is {}; nnet-info --tensors lists them", option,
                  Quote(pattern), Quote(Nearest(pattern, names)));
    }
  }
}

void AddNamedNumbers(Options& options, const std::string& name, std::vector<NamedNumber>* values,
                     const std::string& help) {
  const auto parse = [](std::string_view piece) {
    const size_t equals = piece.find('=');
    if (equals == 0 || equals == std::string_view::npos) throw Error("{} is not NAME=NUMBER", Quote(piece));
    const double number = Options::Bounds<double>{0}.Parse(piece.substr(equals + 1));
    return NamedNumber{std::string(piece.substr(0, equals)), number};
  };
  const auto print = [](const NamedNumber& value) { return Format("{}={}", value.name, value.number); };
  options.AddList(name, values, help, parse, print);
}

}  // namespace timbre
