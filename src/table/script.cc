#include "table/script.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

ScriptLine ParseScriptLine(const LineReader& lines) {
  if (lines.Rest().empty()) {
    throw Error("{}: {} has one field. A line is a key, then a space or tab, then its value", lines.Where(),
                Quote(lines.Line()));
  }
  return {lines.Key(), lines.Rest(), lines.Number()};
}

Script::Script(const std::string& rxfilename, Leniency leniency) {
  LineReader reader(rxfilename);
  name_ = reader.Name();
  while (reader.Next())
    Add(leniency.empty_values ? ScriptLine{reader.Key(), reader.Rest(), reader.Number()} : ParseScriptLine(reader));
  Sort(leniency.repeated_lines);
}

Script Script::Empty(std::string name) {
  Script script;
  script.name_ = std::move(name);
  return script;
}

void Script::Add(const ScriptLine& line) {
  auto* key = static_cast<char*>(text_->allocate(line.key.size() + line.value.size() + 1, 1));
  char* value = std::ranges::copy(line.key, key).out;
  std::ranges::copy(line.value, value);
  lines_.push_back({{key, line.key.size()}, {value, line.value.size()}, line.number});
}

void Script::Sort(bool drop_repeated_lines) {
  was_sorted_ = std::ranges::is_sorted(lines_, {}, &ScriptLine::key);
  if (!was_sorted_) std::ranges::stable_sort(lines_, {}, &ScriptLine::key);
  if (drop_repeated_lines) {
    const auto same = [](const ScriptLine& a, const ScriptLine& b) { return a.key == b.key && a.value == b.value; };
    lines_.erase(std::unique(lines_.begin(), lines_.end(), same), lines_.end());
  }
  if (const auto first = std::ranges::adjacent_find(lines_, {}, &ScriptLine::key); first != lines_.end())
    throw Error("{}: {} is also on line {}. Remove one of them", Where(first[1]), Quote(first->key), first->number);
  lines_.shrink_to_fit();
}

const ScriptLine* Script::Find(std::string_view key) const {
  const auto found = std::ranges::lower_bound(lines_, key, {}, &ScriptLine::key);
  return found == lines_.end() || found->key != key ? nullptr : &*found;
}

std::string Script::Where(const ScriptLine& line) const { return Format("{}:{}", name_, line.number); }

void Script::Write(Output& output) const {
  for (const ScriptLine& line : lines_) {
    output.Write(line.key);
    if (!line.value.empty()) output.Write(" ");
    output.Write(line.value);
    output.Write("\n");
  }
}

Location Location::Parse(std::string_view text) {
  const size_t open = text.rfind('[');
  if (!text.ends_with(']') || open == std::string_view::npos) return {std::string(text), {}};
  if (open + 2 == text.size()) throw Error("{} has an empty range", Quote(text));
  return {std::string(text.substr(0, open)), std::string(text.substr(open + 1, text.size() - open - 2))};
}

}  // namespace timbre
