#include "table/script.h"

#include "base/error.h"
#include "base/text.h"

namespace timbre {

ScriptLine ParseScriptLine(const LineReader& lines) {
  if (lines.Rest().empty()) {
    throw Error("{}: {} has one field. A line is a key, then a space or tab, then its value", lines.Where(),
                Quote(lines.Line()));
  }
  return {std::string(lines.Key()), std::string(lines.Rest()), lines.Number()};
}

Script::Script(const std::string& rxfilename) {
  LineReader reader(rxfilename);
  name_ = reader.Name();
  while (reader.Next()) lines_.push_back(ParseScriptLine(reader));
  by_key_.reserve(lines_.size());
  for (const ScriptLine& line : lines_) {
    const auto [first, is_new] = by_key_.emplace(line.key, &line);
    if (!is_new)
      throw Error("{}: {} is also on line {}. Remove one of them", Where(line), Quote(line.key), first->second->number);
  }
}

const ScriptLine* Script::Find(std::string_view key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

std::string Script::Where(const ScriptLine& line) const { return Format("{}:{}", name_, line.number); }

Location Location::Parse(std::string_view text) {
  const size_t open = text.rfind('[');
  if (!text.ends_with(']') || open == std::string_view::npos) return {std::string(text), {}};
  if (open + 2 == text.size()) throw Error("{} has an empty range", Quote(text));
  return {std::string(text.substr(0, open)), std::string(text.substr(open + 1, text.size() - open - 2))};
}

}  // namespace timbre
