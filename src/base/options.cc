#include "base/options.h"

#include "base/line_reader.h"

namespace timbre {

namespace {

bool ParseBool(std::string_view text) {
  const std::string word = Lowercase(text);
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  throw Error("it must be true or false, not {}", Quote(text));
}

}  // namespace

std::vector<std::string> Differences(const Settings& before, const Settings& after) {
  std::vector<std::string> differences;
  for (const auto& [name, value] : after) {
    const auto earlier = before.find(name);
    if (earlier != before.end() && earlier->second != value)
      differences.push_back(Format("{}: {} -> {}", name, earlier->second, value));
  }
  return differences;
}

Assignment ParseAssignment(std::string_view text, std::string where) {
  if (text.starts_with("--")) text.remove_prefix(2);
  const size_t equals = text.find('=');
  Assignment assignment{Lowercase(Trim(text.substr(0, equals))), std::nullopt, std::move(where)};
  std::ranges::replace(assignment.name, '_', '-');
  if (equals != std::string_view::npos) assignment.value = Trim(text.substr(equals + 1));
  return assignment;
}

std::vector<Assignment> ReadAssignments(const std::string& rxfilename) {
  std::vector<Assignment> assignments;
  for (LineReader lines(rxfilename); lines.Next();) {
    const std::string_view line = lines.Line();
    size_t comment = line.find('#');
    // A URL may end in the hash of its file.
    if (line.find("://") < comment && comment == line.find("#sha256="))
      comment = line.find('#', std::min(comment, line.size()) + 1);
    const std::string_view text = Trim(line.substr(0, comment));
    if (!text.empty()) assignments.push_back(ParseAssignment(text, lines.Where()));
  }
  return assignments;
}

void Options::Add(const std::string& name, bool* value, const std::string& help) {
  Add({name, help, [=](std::string_view text) { *value = ParseBool(text); }, [=] { return Format("{}", *value); },
       true});
}

void Options::Add(const std::string& name, std::optional<bool>* value, const std::string& help) {
  Add({name, help,
       [=](std::string_view text) { *value = text == "auto" ? std::nullopt : std::optional(ParseBool(text)); },
       [=] { return value->has_value() ? Format("{}", **value) : "auto"; }, true});
}

void Options::Add(const std::string& name, std::optional<double>* value, const std::string& help) {
  Add({name, help,
       [=](std::string_view text) { *value = text.empty() ? std::nullopt : std::optional(ParseNumber<double>(text)); },
       [=] { return value->has_value() ? Format("{}", **value) : ""; }});
}

void Options::Add(const std::string& name, std::string* value, const std::string& help) {
  Add({name, help, [=](std::string_view text) { *value = text; }, [=] { return *value; }});
}

void Options::AddList(const std::string& name, std::vector<std::string>* values, const std::string& help) {
  AddList(name, values, help, std::identity(), std::identity());
}

void Options::AddRepeated(const std::string& name, std::vector<std::string>* values, const std::string& help) {
  Add({name, help, [=](std::string_view text) { values->emplace_back(text); }, [=] { return Join(*values); }});
}

size_t Options::IndexOfChoice(std::string_view text, const std::vector<std::string>& choices) {
  const auto choice = std::ranges::find(choices, Lowercase(text));
  if (choice == choices.end()) throw Error("it must be one of {}, not {}", Join(choices), Quote(text));
  return choice - choices.begin();
}

void Options::Set(const Assignment& assignment) {
  const std::string where = assignment.where.empty() ? "" : assignment.where + ": ";
  const std::string dashes = assignment.where.empty() ? "--" : "";
  const auto option = std::ranges::find(options_, assignment.name, &Option::name);
  if (option == options_.end()) {
    std::vector<std::string> names;
    for (const Option& known : options_) names.push_back(known.name);
    throw UsageError("{}unknown option {}. The nearest is {}{}", where, Quote(dashes + assignment.name), dashes,
                     Nearest(assignment.name, names));
  }
  try {
    if (!assignment.value && !option->is_switch)
      throw Error("it needs a value, as in {}{}=VALUE", dashes, option->name);
    option->set(assignment.value.value_or("true"));
    option->was_set = true;
  } catch (const Error& error) {
    throw UsageError("{}{}{}: {}", where, dashes, option->name, error.what());
  }
}

void Options::SetAll(const Settings& settings) {
  for (const auto& [name, value] : settings) Set({name, value, "stored settings"});
}

bool Options::WasSet(std::string_view name) const {
  return std::ranges::any_of(options_, [&](const Option& option) { return option.was_set && option.name == name; });
}

Settings Options::Values() const {
  Settings settings;
  for (const Option& option : options_) settings[option.name] = option.get();
  return settings;
}

}  // namespace timbre
