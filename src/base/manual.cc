#include "base/manual.h"

#include <algorithm>
#include <array>

namespace timbre {

namespace {

// Returns "--name=default". A man page is read on other machines, so it must not show this machine's core count.
std::string WithDefault(const Options::Option& option, bool for_this_machine) {
  if (option.name == "help") return "--help";
  return Format("--{}={}", option.name, for_this_machine || option.name != "num-threads" ? option.get() : "CORES");
}

// Whether an option means the same in many tools, and is not what this one is about.
bool IsCommon(std::string_view name, const Options& options) {
  constexpr std::array kCommon = {"device",           "precision",   "position",       "executor",    "max-seconds",
                                  "piece-seconds",    "channel",     "mix-channels",   "num-threads", "skip-bad",
                                  "max-bad-fraction", "bad-list",    "too-few-status", "config",      "verbose",
                                  "print-args",       "allow-pipes", "overwrite",      "help",        "version"};
  if (std::ranges::find(kCommon, name) != kCommon.end()) return true;
  return name.starts_with("vad") && std::ranges::count(options.All(), "vad", &Options::Option::name) > 0;
}

// The options that the usage text shows, then the tool's other ones, then the common ones.
std::array<std::vector<Options::Option>, 3> InGroups(std::string_view usage, const Options& options) {
  std::array<std::vector<Options::Option>, 3> groups;
  for (const Options::Option& option : options.All()) {
    const bool is_shown = usage.find(Format("--{}=", option.name)) != std::string_view::npos;
    groups.at(is_shown ? 0 : IsCommon(option.name, options) ? 2 : 1).push_back(option);
  }
  return groups;
}

// Escapes `text` as one line, so that roff reads no request or escape sequence in it.
std::string RoffLine(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '\'': line += "\\(aq"; break;
      default: line += letter;
    }
  }
  return line + "\n";
}

}  // namespace

std::string HelpText(std::string_view usage, const Options& options) {
  const auto list = [](const std::vector<Options::Option>& group) {
    std::string lines;
    for (const Options::Option& option : group)
      lines += Format("  {:<32} {}\n", WithDefault(option, true), option.help);
    return lines;
  };
  const auto [shown, others, common] = InGroups(usage, options);
  const std::string own = list(shown) + list(others);
  return Format("{}\n\n{}Options that many tools share:\n{}", Trim(usage),
                own.empty() ? "" : Format("Options, with their defaults:\n{}\n", own), list(common));
}

std::string ManPage(std::string_view tool, std::string_view version, std::string_view usage, const Options& options) {
  const size_t synopsis = std::min(usage.find("Usage: "), usage.size());
  std::string description;
  for (const std::string_view line : Split(usage.substr(0, synopsis), "\n")) description += Format("{} ", line);
  const std::string summary = description.substr(0, description.find(". "));

  std::string page = Format(".TH {0} 1 \"\" \"Timbre {1}\"\n.SH NAME\n{0} \\- {2}", tool, version, RoffLine(summary));
  page += ".SH SYNOPSIS\n.nf\n";
  for (const std::string_view line : Split(usage.substr(synopsis), "\n")) page += RoffLine(line);
  page += ".fi\n.SH DESCRIPTION\n" + RoffLine(Trim(description)) + ".SH OPTIONS\nEach is shown with its default.\n";
  for (const std::vector<Options::Option>& group : InGroups(usage, options)) {
    for (const Options::Option& option : group)
      page += ".TP\n.B " + RoffLine(WithDefault(option, false)) + RoffLine(option.help);
  }
  return page + ".SH EXIT STATUS\n0 if every item was done, 1 on failure, and 2 on wrong usage.\n";
}

// Bash splits a word at "=", so the option is taken from the line itself.
std::string BashCompletion(std::string_view tool, const Options& options) {
  std::vector<std::string> names;
  std::string cases;
  for (const Options::Option& option : options.All()) {
    names.push_back(Format("--{}{}", option.name, option.name == "help" || option.name == "version" ? "" : "="));
    std::string values = option.is_switch ? "true false" : Join(option.choices, " ");
    if (option.name == "help") values = "man bash";
    if (!values.empty()) cases += Format("    --{}=*) words={} ;;\n", option.name, ShellQuote(values));
  }
  return Format(R"(_timbre_{0}() {{
  local word=${{COMP_LINE:0:COMP_POINT}} words
  word=${{word##*[[:space:]]}}
  case $word in
{1}    --*=*) return ;;
    -*) words={2} ;;
    *) return ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "${{word#*=}}")
  [[ ${{COMPREPLY[*]}} != *= ]] || compopt -o nospace 2>/dev/null || true
}}
complete -o default -F _timbre_{0} {0}
)",
                tool, cases, ShellQuote(Join(names, " ")));
}

}  // namespace timbre
