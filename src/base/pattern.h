// Options that select tensors by shell patterns, and options that list NAME=NUMBER pairs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace timbre {

// Whether a shell pattern (*, ? and [...]) matches a dotted name, or the name up to one of its dots.
// So "layer1" matches "layer1.0.conv1.weight" but not "layer10.weight".
bool MatchesPattern(const std::string& pattern, const std::string& name);
bool MatchesAny(const std::vector<std::string>& patterns, const std::string& name);

// Throws, naming `option`, if a pattern matches none of `names`.
void RequireMatches(std::string_view option, const std::vector<std::string>& patterns,
                    const std::vector<std::string>& names);

// One entry of an option value of the form "NAME=NUMBER,NAME=NUMBER".
struct NamedNumber {
  std::string name;
  double number = 0;
};
// Adds an option of that form. Negative numbers are refused.
void AddNamedNumbers(Options& options, const std::string& name, std::vector<NamedNumber>* values,
                     const std::string& help);

}  // namespace timbre
