#include "recipe/recipe_config.h"

#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "base/config_file.h"
#include "base/remote.h"

namespace timbre::recipe {

namespace {

constexpr const char* kWholeNumber = "0|[1-9][0-9]{0,8}";

bool Matches(const std::string& text, const std::string& pattern) {
  return text.size() < kMaxKeyBytes && std::regex_match(text, std::regex(pattern));
}

}  // namespace

void RecipeConfig::AddKeys(const std::string& keys_file) {
  for (const auto& [name, value, where] : ReadConfigFile(keys_file)) {
    const std::string pattern = value.value_or("");
    if (name.ends_with(".*")) {
      groups_[name.substr(0, name.size() - 2)] = pattern;
    } else {
      values_[name] = pattern.substr(0, pattern.find('|'));
      patterns_[name] = Matches(pattern, kWholeNumber) ? kWholeNumber : pattern;
    }
  }
  values_["version"] = patterns_["version"] = "1";
}

std::vector<Assignment> RecipeConfig::ReadKeys(const std::string& file) const {
  const auto expand = [&](const std::string& value) { return boost::replace_all_copy(value, "{work-dir}", work_dir_); };
  std::vector<Assignment> keys = ReadConfigFile(file, {}, expand);
  Settings first_places;
  for (auto& [name, value, where] : keys) {
    if (!value || value->empty() || !Matches(name, "[[:alnum:].-]+"))
      throw Error("{}: the line is not \"key = value\"", where);
    const std::string source = where.substr(0, where.rfind(':'));
    if (const auto [first, is_new] = first_places.emplace(Format("{}\n{}", source, name), where); !is_new)
      throw Error("{}: {} is also set at {}. Remove one of them", where, name, first->second);
    if (name.ends_with(".include") || name == "net.encoder") value = Resource::Of(source).Resolve(*value);
  }
  return keys;
}

std::vector<std::string> RecipeConfig::Read(const std::string& file, const std::string& defaults) {
  std::vector<std::string> taken;
  const std::vector<Assignment> keys = file.empty() ? std::vector<Assignment>() : ReadKeys(file);
  if (std::ranges::none_of(keys,
                           [](const Assignment& key) { return key.name == "arch" || key.name == "net.include"; })) {
    for (const Assignment& key : ReadKeys(defaults)) Set(key);
    taken.push_back(defaults);
  }
  for (const Assignment& key : keys) Set(key);
  if (!file.empty()) taken.push_back(file);
  return taken;
}

void RecipeConfig::Set(const Assignment& key) {
  const auto& [name, given, where] = key;
  std::string value = given.value_or("");
  if (const auto pattern = patterns_.find(name); pattern != patterns_.end()) {
    value = Lowercase(value);
    if (!Matches(value, pattern->second)) {
      throw Error("{}: {} must be {}, not {}", where, name,
                  pattern->second == kWholeNumber ? "a whole number" : pattern->second, Quote(value));
    }
  } else if (!Matches(name, ".+\\..+") || !groups_.contains(name.substr(0, name.find('.')))) {
    std::vector<std::string> names;
    for (const auto& [known, form] : patterns_) names.push_back(known);
    for (const auto& [group, tool] : groups_) names.push_back(group + ".OPTION");
    throw Error("{}: unknown key {}. The keys are {}", where, Quote(name), Join(names));
  } else if (Matches(name, R"(.*\.(channel|mix-channels))")) {
    throw Error("{}: {} would hold for one stage alone. Use the key channel", where, name);
  } else if (Matches(name, R"(.*\.(num-threads|segments|config|help|version|too-few-status))") ||
             Matches(name, R"((train|large-margin)\.(valid-data|join-ranks|input|seed|dry-run|valid-only))"
                           R"(|(train|large-margin)\.(reset-optimizer|check-resume|saved-settings))")) {
    throw Error("{}: the recipe sets {} itself. Remove the line", where, name);
  }
  values_[name] = value;
}

Settings RecipeConfig::Group(const std::string& group) const {
  Settings keys;
  for (const auto& [name, value] : values_) {
    if (name.starts_with(group + ".")) keys[name.substr(group.size() + 1)] = value;
  }
  return keys;
}

}  // namespace timbre::recipe
