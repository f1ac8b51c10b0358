#include "base/manual.h"

namespace timbre {

namespace {

// Returns "--name=default". A man page is read on other machines, so it must not show this machine's core count.
std::string WithDefault(const Options::Option& option, bool for_this_machine) {
  if (option.name == "help") return "--help";
  return Format("--{}={}", option.name, for_this_machine || option.name != "num-threads" ? option.get() : "CORES");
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
  std::string text = Format("{}\n\nOptions, with their defaults:\n", Trim(usage));
  for (const Options::Option& option : options.All())
    text += Format("  {:<32} {}\n", WithDefault(option, true), option.help);
  return text;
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
  for (const Options::Option& option : options.All())
    page += ".TP\n.B " + RoffLine(WithDefault(option, false)) + RoffLine(option.help);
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
