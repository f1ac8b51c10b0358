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
header_of() { sed -n '2,/^[^#]/s/^# \?//p' "$1"; }

is_remote() { [[ $1 == hf:* || $1 == http://* || $1 == https://* ]]; }

# save FILE COMMAND...: FILE becomes the command's output, if the command succeeds.
save() {
  local temporary
  temporary=$(dirname "$1")/.${1##*/}.tmp
  "${@:2}" >"$temporary"
  mv "$temporary" "$1"
}

# What the back end's tools say of data that are too few for them.
too_few='cannot support|It takes|nothing shows|all score the same|no direction to score|at the PLDA model.s mean'

# unless_too_few WHAT COMMAND...: sets `messages` to the command's. If it refuses its data as too few, this prints a
# comment on WHAT and returns 1. Any other failure ends the script.
unless_too_few() {
  local status=0
  messages=$("${@:2}" 2>&1) || status=$?
  if ((status == 1)) && [[ ${messages##*ERROR: } =~ $too_few ]]; then
    echo "# no $1: ${messages##*ERROR: }"
    return 1
  fi
  [[ -z $messages ]] || echo "$messages" >&2
  ((status == 0)) || exit "$status"
}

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

# evenly COUNT LIST: COUNT lines, spread over the whole of LIST.
evenly() {
  awk -v count="$1" -v total="$(wc -l <"$2")" 'int(NR * count / total + 0.5) > int((NR - 1) * count / total + 0.5)' "$2"
}

# spk2utt UTT2SPK
spk2utt() {
  sort -k2,2 -k1,1 "$1" | awk '$2 "" != last { printf "%s%s", (NR > 1 ? "\n" : ""), $2; last = $2 "" }
                               { printf " %s", $1 } END { print "" }'
}

# all_pairs UTT2SPK: a trial for each pair of utterances.
all_pairs() {
  awk '{ for (i = 1; i < NR; i++) print key[i], $1, (speaker[i] == $2 "" ? "target" : "nontarget")
         key[NR] = $1; speaker[NR] = $2 "" }' "$1"
}

# replace_dir OLD NEW SCP: its lines, with the directory OLD at the start of a path replaced by NEW.
replace_dir() {
  old=$1 new=$2 awk '{ path = substr($0, length($1) + 2); old = ENVIRON["old"] }
                     index(path, old) == 1 { $0 = $1 " " ENVIRON["new"] substr(path, length(old) + 1) } 1' "$3"
}

# Steps write archives by relative name, since a wspecifier cannot hold every path. This makes an index usable from
# any directory.
make_absolute() { save "$1" replace_dir "${1%%/*}/" "$PWD/${1%%/*}/" "$1"; }

# point_index_at ARCHIVE SCP: makes each entry of SCP name ARCHIVE, at the offset that it has.
point_index_at() {
  # shellcheck disable=SC2016  # awk expands these.
  archive=$1 save "$2" awk '{ key = $1; sub(/.*:/, ""); print key, ENVIRON["archive"] ":" $0 }' "$2"
}

# segments_flag DATA_DIR: the option that makes a tool follow its segments, or the lack of them.
segments_flag() { if [[ -f $1/segments ]]; then echo "--segments=$1/segments"; else echo --segments=; fi; }

# utterance_list DATA_DIR: the list that has a line for each utterance's audio.
utterance_list() { if [[ -f $1/segments ]]; then echo "$1/segments"; else echo "$1/wav.scp"; fi; }

# data_signature DATA_DIR: a checksum of its lists, and of the sizes and times of the files that they and their commands name.
data_signature() {
  local list
  for list in utt2spk wav.scp segments feats.scp; do
    [[ -f $1/$list ]] || continue
    clean_list "$1/$list"
    [[ $list != *.scp ]] || clean_list "$1/$list" | sed -E 's/^[^ ]+ //; /\|$/s/[[:space:]|<"'\'']+/\n/g' |
      sed -E 's/:[0-9]+(\[.*\])?$//' | uniq | xargs -d '\n' stat -Lc '%F %s %y' -- 2>/dev/null | grep ^regular || true
  done | sha256sum | cut -c1-16
}

# label_lists DATA_DIR: the lists that say something about utterances or speakers, and that no stage makes.
label_lists() {
  find "$1" -maxdepth 1 -regextype posix-extended -regex '.*/(text|(utt|spk)2[[:alnum:]_-]+)' \
    ! -regex '.*/(spk2utt|utt2dur|utt2voiced)' | sort
}
