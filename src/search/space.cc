#include "search/space.h"

#include <algorithm>
#include <cmath>

namespace timbre::search {

namespace {

constexpr int kMaxValues = 10'000;
constexpr int kValuesWithoutStep = 33;

// Lists the values of "LOW..HIGH", which "log" or "step N" may follow.
std::vector<std::string> ParseRange(std::string_view text) {
  const size_t dots = text.find("..");
  const std::vector<std::string_view> rest = Split(text.substr(dots + 2));
  const std::string how = rest.size() > 1 ? Lowercase(rest[1]) : "";
  if (rest.empty() || (rest.size() > 1 && !(how == "log" && rest.size() == 2) && !(how == "step" && rest.size() == 3)))
    throw Error("a range is {{LOW..HIGH}}, {{LOW..HIGH step N}} or {{LOW..HIGH log}}");
  const std::string_view first = Trim(text.substr(0, dots));
  const auto low = ParseNumber<double>(first);
  const auto high = ParseNumber<double>(rest[0]);
  const bool whole = Format("{}{}", first, rest[0]).find_first_of(".eE") == std::string::npos;
  double step = whole && how.empty() ? 1 : (high - low) / (kValuesWithoutStep - 1);
  if (how == "step") step = ParseNumber<double>(rest[2]);
  if (low >= high || step <= 0 || (how == "log" && low <= 0))
    throw Error("a range must rise by steps above 0, and with log start above 0");
  const double steps = std::floor((high - low) / step + 1e-9);
  if (steps >= kMaxValues) throw Error("a range may have at most {} values. Give a larger step, or log", kMaxValues);

  std::vector<std::string> values;
  for (int i = 0; i <= steps; ++i) {
    const double value = how == "log" ? low * std::pow(high / low, i / steps) : low + i * step;
    const std::string rounded = whole ? Format("{:.0f}", value) : Format("{:.3g}", value);
    values.push_back(how == "log" ? rounded : Format("{:.12g}", value));
  }
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

Dimension ParseDimension(std::string_view text) {
  if (text.find('|') == std::string_view::npos) {
    if (text.find("..") == std::string_view::npos)
      throw Error("{} in braces is no choice such as {{16|32}}, range such as {{1..4}}, or placeholder", Quote(text));
    return {.values = ParseRange(text), .is_range = true};
  }
  Dimension dimension;
  for (const std::string_view value : Split(text, "|")) {
    if (std::ranges::count(dimension.values, Trim(value)) > 0) throw Error("{} is a choice twice", Quote(Trim(value)));
    dimension.values.emplace_back(Trim(value));
  }
  if (std::ssize(dimension.values) <= std::ranges::count(text, '|') || std::ranges::count(dimension.values, "") > 0)
    throw Error("one of the choices {} is empty", Quote(text));
  return dimension;
}

}  // namespace

Space::Space(const std::vector<Assignment>& lines, const std::vector<std::string>& placeholders) {
  for (const Assignment& line : lines)
    lines_.push_back({line, WithContext(line.where, [&] { return Parse(line, placeholders); })});
  std::map<std::string, int> counts;
  for (const Dimension& dimension : dimensions_) ++counts[dimension.name];
  std::map<std::string, int> numbers;
  for (Dimension& dimension : dimensions_) {
    if (counts[dimension.name] > 1) dimension.name += Format("[{}]", ++numbers[dimension.name]);
  }
}

std::vector<Space::Piece> Space::Parse(const Assignment& line, const std::vector<std::string>& placeholders) {
  if (!line.value) throw Error("{} is not \"key = value\"", Quote(line.name));
  std::vector<Piece> pieces;
  for (std::string_view rest = *line.value; !rest.empty();) {
    const size_t open = rest.find_first_of("{}");
    pieces.push_back({std::string(rest.substr(0, open))});
    if (open == std::string_view::npos) break;
    const size_t close = rest.find_first_of("{}", open + 1);
    if (rest[open] != '{' || close == std::string_view::npos || rest[close] != '}')
      throw Error("braces must come in pairs, and cannot hold others");
    const std::string_view inside = Trim(rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(close + 1);
    if (const std::string name = ParseAssignment(inside).name; std::ranges::count(placeholders, name) > 0) {
      pieces.push_back({.text = name, .is_placeholder = true});
    } else {
      pieces.push_back({.dimension = static_cast<int>(dimensions_.size())});
      dimensions_.emplace_back(ParseDimension(inside)).name = line.name;
    }
  }
  return pieces;
}

std::vector<Assignment> Space::At(const SpacePoint& point, const Settings& placeholders) const {
  std::vector<Assignment> filled;
  for (const auto& [assignment, pieces] : lines_) {
    std::string value;
    for (const Piece& piece : pieces) {
      if (piece.dimension >= 0) {
        value += dimensions_[piece.dimension].values[point[piece.dimension]];
      } else {
        value += piece.is_placeholder ? placeholders.at(piece.text) : piece.text;
      }
    }
    filled.push_back({assignment.name, value, assignment.where});
  }
  return filled;
}

}  // namespace timbre::search
