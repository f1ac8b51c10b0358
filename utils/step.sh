# shellcheck shell=bash
# Runs a piece of work unless it is already done. A step's signature is its arguments and the checksums of its inputs.
# It is stored as NAME.begun before the work starts, and NAME.made, the list of the step's files, marks the end.
# shellcheck disable=SC2154  # The files that utils/recipe.sh joins share their variables.

checksum() { if [[ -f $1 ]]; then sha256sum <"$1" | cut -c1-16; else echo absent; fi; }

# What differs between two signatures, in words.
describe_change() {
  awk 'function name(line) { sub(/=[^=]*$/, "", line); return line }
       function report(text) { printf "%s%s", (count++ ? "; " : ""), text }
       function value(line) { return substr(line, length(name(line)) + 2) }
       FILENAME == ARGV[1] { before[name($0)] = $0; next }
       !(name($0) in before) { report($0 " is new"); next }
       before[name($0)] != $0 {
         report(sub(/^input /, "") ? name($0) " changed" : name($0) ": " value(before[name($0)]) " -> " value($0))
         $0 = (name($0) in before ? "" : "input ") $0 }
       { delete before[name($0)] }
       END { for (gone in before) report(before[gone] " is gone") }' <(echo "$1") <(echo "$2")
}

# Whether training can go on from its checkpoint: only more epochs, or options that leave the run what it is.
same_run() {
  local free='^--(num-epochs|checkpoint-seconds|log-steps|keep-epochs|num-loader-threads|device|precision)='
  local before after
  before=$(sed -n 's/^--num-epochs=//p' <<<"$1") after=$(sed -n 's/^--num-epochs=//p' <<<"$2")
  [[ $(grep -vE "$free" <<<"$1") == "$(grep -vE "$free" <<<"$2")" && ${after:-10} -ge ${before:-10} ]]
}

# repoint DIR OLD NEW: after a move from OLD to NEW, corrects the indexes under DIR.
repoint() {
  local index
  while IFS= read -r -d '' index; do
    grep -qF -- "$2/" "$index" || continue
    save "$index" replace_dir "$2/" "$3/" "$index"
  done < <(find "$1" -name '*.scp' -print0)
}

set_aside() {
  local number=1
  [[ -e $1 ]] || return 0
  while [[ -e $1.old-$number ]]; do number=$((number + 1)); done
  mv "$1" "$1.old-$number"
  repoint "$1.old-$number" "$PWD/$1" "$PWD/$1.old-$number"
  say "set $1 aside as $1.old-$number"
}

first_missing() {
  local file
  while IFS= read -r file; do
    [[ -e $file ]] || { echo "$file" && return; }
  done <"$1"
}

run_guarded() {
  local lifeline status=0
  exec {lifeline}> >(exec setsid "$TIMBRE_ROOT/utils/guard.sh" "$@")
  wait $! || status=$?
  exec {lifeline}>&-
  return "$status"
}

# step NAME [--after STEP | --in FILE | --out PATH | --model-dir DIR]... -- SCRIPT ARGUMENT...
# Stale outputs are removed. A model directory is resumed, or else set aside, as is any output that no step made.
step() {
  local name=$1 stamp=$state/steps/$1 signature='' outputs=() model_dir='' earlier why='' redo=false output
  for (( ; ; )); do
    case $2 in
      --after) signature+="input step $3=$(checksum "$state/steps/$3.begun")"$'\n' ;;
      --in) signature+="input $3=$(checksum "$3")"$'\n' ;;
      --out) outputs+=("$3") ;;
      --model-dir) model_dir=$3 ;;
      --) shift 2 && break ;;
    esac
    shift 2
  done
  signature+=$(printf '%s\n' "${1##*/}" "${@:2}")
  earlier=$(recall "steps/$name.begun")

  if [[ -n $earlier && $earlier != "$signature" ]]; then
    redo=true why="stale: $(describe_change "$earlier" "$signature")"
  elif [[ -n $earlier && $force == true ]] && ((stage >= first_stage)); then
    redo=true why=forced
  elif [[ -f $stamp.made ]]; then
    why=$(first_missing "$stamp.made")
    if [[ -z $why ]]; then
      ((stage < first_stage)) || say "stage $stage: $name is up to date"
      return
    fi
    why+=" is missing"
  fi
  ((stage >= first_stage)) || why="runs before stage $first_stage, since ${why:-its output is missing}"
  say "stage $stage: $name${why:+ ($why)}"

  ((stage > last_data_stage)) || lock_data --exclusive
  rm -f "$stamp.made"
  if [[ -z $earlier ]]; then
    for output in "$model_dir" "${outputs[@]}"; do set_aside "$output"; done
  elif [[ $redo == true ]]; then
    if [[ -z $model_dir ]]; then
      rm -rf -- "${outputs[@]}"
    elif [[ $force == true && $stage -ge $first_stage ]] || ! same_run "$earlier" "$signature"; then
      set_aside "$model_dir"
    fi
    rm -f RESULTS "exp/$exp/RESULTS"
  fi
  save "$stamp.begun" echo "$signature"
  run_guarded "$@" || fail "stage $stage failed in $name. Correct the cause above and run again: finished work is kept"
  save "$stamp.made" find "${outputs[@]}" -type f ! -name '.*'
  ((stage > last_data_stage)) || lock_data --shared
}
