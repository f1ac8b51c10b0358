#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

// Option values by name, as text: the form in which files store them.
using Settings = std::map<std::string, std::string>;

// "name: old -> new" for each setting of `after` that `before` has with another value.
std::vector<std::string> Differences(const Settings& before, const Settings& after);

// One "name = value" or "--name=value", and where it was written.
struct Assignment {
  std::string name;
  std::optional<std::string> value;  // None for a bare "--name".
  std::string where;
};

// In names, letter case and '_' for '-' do not matter.
Assignment ParseAssignment(std::string_view text, std::string where = {});
// One assignment a line; '#' starts a comment.
std::vector<Assignment> ReadAssignments(const std::string& rxfilename);

// Named variables that can be set from text and written back as text. An options struct adds its members to
// one of these, which then serves the command line, config files and the model file alike.
class Options {
 public:
  struct Option {
    std::string name;
    std::string help;
    std::function<void(std::string_view)> set;
    std::function<std::string()> get;
    bool is_switch = false;
    bool was_set = false;
    std::vector<std::string> choices;  // Empty if it takes other values too.
  };

  void Add(Option option) { options_.push_back(std::move(option)); }
  void Add(const std::string& name, bool* value, const std::string& help);
  // Unset reads and writes as "auto".
  void Add(const std::string& name, std::optional<bool>* value, const std::string& help);
  // Unset reads and writes as nothing.
  void Add(const std::string& name, std::optional<double>* value, const std::string& help);
  void Add(const std::string& name, std::string* value, const std::string& help);

  template <class Number>
  struct Bounds {
    Number min = std::numeric_limits<Number>::lowest();
    Number max = std::numeric_limits<Number>::max();

    Number Parse(std::string_view text) const {
      const auto number = ParseNumber<Number>(text);
      if (number < min) throw Error("it must be at least {}, not {}", min, number);
      if (number > max) throw Error("it must be at most {}, not {}", max, number);
      return number;
    }
  };

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void Add(const std::string& name, Number* value, const std::string& help, Bounds<Number> bounds = {}) {
    Add({name, help, [=](std::string_view text) { *value = bounds.Parse(text); },
         [=] { return Format("{}", *value); }});
  }

  // Numbers separated by commas.
  template <class Number>
  void Add(const std::string& name, std::vector<Number>* values, const std::string& help, Bounds<Number> bounds = {}) {
    const auto set = [=](std::string_view text) {
      values->clear();
      for (const std::string_view piece : Split(text, ", ")) values->push_back(bounds.Parse(piece));
    };
    const auto get = [=] {
      std::string text;
      for (const Number value : *values) text += Format("{}{}", text.empty() ? "" : ",", value);
      return text;
    };
    Add({name, help, set, get});
  }

  // `choices` name the enumerators in order.
  template <class Enum>
  void AddChoice(const std::string& name, Enum* value, const std::vector<std::string>& choices,
                 const std::string& help) {
    Add({.name = name,
         .help = Format("{}: {}", help, Join(choices, "|")),
         .set = [=](std::string_view text) { *value = static_cast<Enum>(IndexOfChoice(text, choices)); },
         .get = [=] { return choices[static_cast<size_t>(*value)]; },
         .choices = choices});
  }

  // Words separated by commas.
  void AddList(const std::string& name, std::vector<std::string>* values, const std::string& help);

  // Each use appends.
  void AddRepeated(const std::string& name, std::vector<std::string>* values, const std::string& help);

  // Throws a UsageError for an unknown name, with the nearest known one, and for a bad value.
  void Set(const Assignment& assignment);
  void SetAll(const Settings& settings);

  bool WasSet(std::string_view name) const;
  Settings Values() const;
  const std::vector<Option>& All() const { return options_; }

 private:
  static size_t IndexOfChoice(std::string_view text, const std::vector<std::string>& choices);

  std::vector<Option> options_;
};

// The settings of any struct that has Register(Options&).
template <class Struct>
Settings SettingsOf(Struct value) {
  Options options;
  value.Register(options);
  return options.Values();
}

template <class Struct>
Struct FromSettings(const Settings& settings) {
  Struct value;
  Options options;
  value.Register(options);
  options.SetAll(settings);
  return value;
}

}  // namespace timbre
