# shellcheck shell=bash
# What every script of a recipe starts with: strict mode, messages, and lists.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

fail() {
  say "ERROR: $*"
  exit 1
}

wrong_usage() {
  say "ERROR: $*. --help lists the options"
  exit 2
}

# The comment at the top of a script, for its --help.
header_of() { sed -n '2,/^[^#]/{/^# shellcheck/d;s/^# \?//p}' "$1"; }

# For scripts that must leave PATH as it is.
# shellcheck source=/dev/null
find_run_step() (source "$(dirname "${BASH_SOURCE[0]}")/path.sh" && { command -v run-step || fail "the tools are not built. Run make"; })

# save FILE COMMAND...: FILE becomes the command's output, if the command succeeds.
save() {
  local temporary
  temporary=$(dirname "$1")/.${1##*/}.tmp
  "${@:2}" >"$temporary"
  mv "$temporary" "$1"
}

# json_number KEY: the first such number in the JSON on standard input; nothing if there is none.
json_number() { sed 's/[,{}]/\n/g' | awk -F: -v key="\"$1\"" '$1 == key && !seen++ { printf "%.15g\n", $2 }'; }

# clean_lines FILE: its lines, without byte-order marks, carriage returns or space at either end.
clean_lines() {
  [[ -f $1 && -r $1 ]] || fail "cannot read $1"
  ! grep -qaP '\x00' "$1" || fail "$1 is binary data or UTF-16. Save it as UTF-8"
  sed 's/^\xef\xbb\xbf//; s/\r$//; s/\r/\n/g' "$1" | awk '{ gsub(/^[ \t]+|[ \t]+$/, "") } 1'
}

# clean_list FILE: the same for "key value" lines, with no blank ones, and one space after each key.
clean_list() { clean_lines "$1" | awk 'NF { sub(/[ \t]+/, " "); print }'; }

# with_keys KEYS LIST: the lines of LIST whose first field is a first field in KEYS.
with_keys() { awk 'FILENAME == ARGV[1] { wanted[$1]; next } $1 in wanted' "$1" "$2"; }
without_keys() { awk 'FILENAME == ARGV[1] { unwanted[$1]; next } !($1 in unwanted)' "$1" "$2"; }

# spk2utt UTT2SPK
spk2utt() {
  sort -k2,2 -k1,1 "$1" | awk '$2 "" != last { printf "%s%s", (NR > 1 ? "\n" : ""), $2; last = $2 "" }
                               { printf " %s", $1 } END { print "" }'
}
