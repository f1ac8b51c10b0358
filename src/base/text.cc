#include "base/text.h"

#include <algorithm>
#include <bitset>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <numeric>
#include <utility>

namespace timbre {

namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kWhitespace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kWhitespace) - first + 1);
}

std::string Lowercase(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  pieces.reserve(4);
  std::bitset<256> separates;
  for (const unsigned char byte : separators) separates[byte] = true;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    while (end < text.size() && !separates[static_cast<unsigned char>(text[end])]) ++end;
    if (end > begin) pieces.push_back(text.substr(begin, end - begin));
  }
  return pieces;
}

std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < pieces.size(); ++i) result.append(i > 0 ? separator : "").append(pieces[i]);
  return result;
}

std::string Quote(std::string_view text) {
  constexpr size_t kMostShown = 200;
  std::string result = "\"";
  for (const unsigned char byte : text.substr(0, kMostShown)) {
    result += byte < ' ' ? Format("\\x{:02x}", byte) : std::string(1, static_cast<char>(byte));
  }
  return result + (text.size() > kMostShown ? "...\"" : "\"");
}

std::string ShellQuote(std::string_view text) {
  return "'" + boost::replace_all_copy(std::string(text), "'", "'\\''") + "'";
}

std::string AsShellLine(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    const bool is_plain = !word.empty() && std::ranges::all_of(word, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || std::string_view("_-+=:,./@%").find(letter) != std::string_view::npos;
    });
    quoted.push_back(is_plain ? word : ShellQuote(word));
  }
  return Join(quoted, " ");
}

std::vector<ShellWord> SplitCommand(std::string_view command) {
  std::vector<ShellWord> words(1, {.is_program = true});
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char letter = command[i];
    if (letter == '\\' && quote != '\'' && i + 1 < command.size()) {
      words.back().text += command[++i];
    } else if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote == 0 && std::string_view(" \t\n|;&()<>").find(letter) != std::string_view::npos) {
      if (!words.back().text.empty()) words.emplace_back();
      words.back().is_program |= letter == '|' || letter == ';' || letter == '&';
    } else {
      words.back().text += letter;
    }
  }
  return words;
}

std::string Nearest(std::string_view name, const std::vector<std::string>& candidates) {
  const auto best =
      std::ranges::min_element(candidates, {}, [&](const std::string& other) { return EditDistance(name, other); });
  return best == candidates.end() ? "" : *best;
}

}  // namespace timbre
