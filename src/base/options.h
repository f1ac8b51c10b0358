#pragma once

#include <functional>
#include <limits>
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

// Returns "name: old -> new" for each setting that has different values in `before` and `after`.
std::vector<std::string> Differences(const Settings& before, const Settings& after);

// One "name = value" or "--name=value", and where it was written.
struct Assignment {
  std::string name;
  std::optional<std::string> value;  // None for a bare "--name".
  std::string where;
};

// Names are converted to lower case, and '_' in them to '-'.
Assignment ParseAssignment(std::string_view text, std::string where = {});
// Reads one assignment from each line; '#' starts a comment.
std::vector<Assignment> ReadAssignments(const std::string& rxfilename);

// A registry of named options that can be set from text and written back as text. An options struct registers its
// members once, and they then serve the command line, config files and the model file alike.
class Options {
 public:
  struct Option {
    std::string name;
    std::string help;
    std::function<void(std::string_view)> set;
    std::function<std::string()> get;
    bool is_switch = false;
    bool was_set = false;
    std::vector<std::string> choices;  // The allowed values; empty if they are not a fixed set.
  };

  void Add(Option option) { options_.push_back(std::move(option)); }
  void Add(const std::string& name, bool* value, const std::string& help);
  // The text of nullopt is "auto".
  void Add(const std::string& name, std::optional<bool>* value, const std::string& help);
  // The text of nullopt is the empty string.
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

  // Adds an option whose value is a comma-separated list. `parse` and `print` convert one item from and to text.
  template <class T>
  void AddList(const std::string& name, std::vector<T>* values, const std::string& help, auto parse, auto print) {
    const auto set = [=](std::string_view text) {
      values->clear();
      for (const std::string_view piece : Split(text, ", ")) values->emplace_back(parse(piece));
    };
    const auto get = [=] {
      std::vector<std::string> pieces;
      for (const T& value : *values) pieces.push_back(print(value));
      return Join(pieces, ",");
    };
    Add({name, help, set, get});
  }
  void AddList(const std::string& name, std::vector<std::string>* values, const std::string& help);
  template <class Number>
  void Add(const std::string& name, std::vector<Number>* values, const std::string& help, Bounds<Number> bounds = {}) {
    const auto parse = [=](std::string_view text) { return bounds.Parse(text); };
    AddList(name, values, help, parse, [](Number value) { return Format("{}", value); });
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

  // Adds an option that may be given several times. Each occurrence appends to `values`.
  void AddRepeated(const std::string& name, std::vector<std::string>* values, const std::string& help);

  // Throws a UsageError for a bad value, and for an unknown name, in which case it suggests the nearest known name.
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
