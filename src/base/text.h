// String helpers: trimming, splitting, quoting for messages and shells, and number parsing.
#pragma once

#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.h"

namespace timbre {

inline constexpr std::string_view kWhitespace = " \t\r\n";

inline constexpr size_t kMaxKeyBytes = 4096;

std::string_view Trim(std::string_view text);
std::string Lowercase(std::string_view text);

// The non-empty pieces between any of `separators`.
std::vector<std::string_view> Split(std::string_view text, std::string_view separators = kWhitespace);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

// Puts `text` in double quotes for a message, truncating it if long and escaping control bytes.
std::string Quote(std::string_view text);

// Quotes `text` as one word of a shell command.
std::string ShellQuote(std::string_view text);

// Joins `words` into a shell command, quoting those that need it.
std::string AsShellLine(const std::vector<std::string>& words);

struct ShellWord {
  std::string text;
  bool is_program = false;
};

// Splits a shell command into words, and removes their quotes.
std::vector<ShellWord> SplitCommand(std::string_view command);

// The candidate with the smallest edit distance from `name`.
std::string Nearest(std::string_view name, const std::vector<std::string>& candidates);

// Parses the whole of `text`. Unlike ParseNumber, it accepts "nan" and "inf".
template <class Number>
Number ParseAnyNumber(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  Number value{};
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), value);
  if (status == std::errc::result_out_of_range) throw Error("{} is out of range", Quote(text));
  if (status != std::errc() || end != digits.end()) {
    throw Error("{} is not a {}", Quote(text), std::is_integral_v<Number> ? "whole number" : "number such as -1.5");
  }
  return value;
}

template <class Number>
Number ParseNumber(std::string_view text) {
  const auto value = ParseAnyNumber<Number>(text);
  if (!std::isfinite(value)) throw Error("{} is not a finite number", Quote(text));
  return value;
}

}  // namespace timbre
