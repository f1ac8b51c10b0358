# shellcheck shell=bash
# Runs a piece of work unless it is already done. A step's signature is its arguments and the checksums of its inputs.
# It is stored as NAME.begun before the work starts, and NAME.made, the list of the step's files, marks the end.
# shellcheck disable=SC2154  # The files that utils/recipe.sh joins share their variables.
source "$TIMBRE_ROOT/utils/guarded.sh"

checksum() { if [[ -f $1 ]]; then sha256sum <"$1" | cut -c1-16; else echo absent; fi; }

# What differs between two signatures, in words.
describe_change() {
  awk 'function report(text) { sub(/^input /, "", text); if (!said[text]++) printf "%s%s", (count++ ? "; " : ""), text }
       { name = $0; value = sub(/=[^=]*$/, "", name) ? substr($0, length(name) + 2) : "" }
       FILENAME == ARGV[1] { before[name] = value; line[name] = $0; next }
       !(name in before) { report((/^input / ? name : $0) " is new"); next }
       before[name] != value { report(/^input / ? name " changed" : name ": " before[name] " -> " value) }
       { delete line[name] }
       END { for (name in line) report((name ~ /^input / ? name : line[name]) " is gone") }' <(echo "$1") <(echo "$2")
}

# Whether the files that a step read are still what they were.
inputs_are_current() {
  local line
  while IFS= read -r line; do
    [[ $(checksum "${line%=*}") == "${line##*=}" ]] || return 1
  done < <(sed -n 's|^input ||p' "$state/steps/$1.begun")
}

# can_resume BEFORE AFTER DIR: whether the training in DIR can go on from its checkpoint under another signature.
can_resume() {
  local epochs free='checkpoint-every|log-every|keep-last|keep-best|max-skipped-steps|num-loader-threads|device|precision|gpus|rank-timeout|bucket-mb'
  epochs=$(sed -n 's/^--num-epochs=//p' <<<"$2")
  free="^--($free${epochs:+|num-epochs})="
  [[ $(grep -vE "$free" <<<"$1") == "$(grep -vE "$free" <<<"$2")" && -f $3/checkpoint.ckpt ]] &&
    awk -F, -v epochs="$epochs" 'NR > 1 && epochs != "" && $2 > epochs + 0 { exit 1 }' "$3/log/train.csv"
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
  [[ ! -d $1.old-$number ]] || repoint "$1.old-$number" "$PWD/$1" "$PWD/$1.old-$number"
  say "set $1 aside as $1.old-$number"
}

first_missing() {
  local file
  while IFS= read -r file; do
    [[ -e $file ]] || { echo "$file" && return; }
  done <"$1"
}

# judge_step NAME SIGNATURE: sets `verdict` to new, unfinished, stale, forced, missing or finished, and `why`.
judge_step() {
  local made=$state/steps/$1.made
  earlier=$(recall "steps/$1.begun") why=''
  if [[ -z $earlier ]]; then
    verdict=new
  elif [[ -f $made && $force == true ]] && ((stage >= first_stage)); then
    verdict=forced why=forced
  elif [[ $earlier != "$2" ]]; then
    verdict=stale why="stale: $(describe_change "$earlier" "$2")"
  elif [[ ! -f $made ]]; then
    verdict=unfinished
  else
    why=$(first_missing "$made")
    if [[ -n $why ]]; then verdict=missing why+=" is missing"; else verdict=finished; fi
  fi
}

# Makes room for a step's new outputs. Models, and whatever no step made, are set aside rather than removed.
clear_outputs() {
  local output
  [[ $verdict == @(new|stale|forced) ]] || return 0
  if [[ $verdict != stale ]] || ! can_resume "$earlier" "$signature" "$model_dir"; then set_aside "$model_dir"; fi
  for output in "${outputs[@]}" "${possible[@]}"; do
    if [[ $verdict == new || $output == *.mdl ]]; then set_aside "$output"; else rm -rf -- "$output"; fi
  done
  [[ $verdict == new || $stage == 6 ]] || rm -f RESULTS
}

# step NAME [--in FILE | --setting TEXT | --out PATH | --maybe-out FILE | --model-dir DIR | --also ARGUMENT | --as job]... -- SCRIPT ARGUMENT...
# --also adds a last argument that is no part of the signature. A job goes to the launcher, if there is one.
step() {
  local name=$1 stamp=$state/steps/$1 signature='' outputs=() possible=() also=() launch=() model_dir='' earlier verdict why file
  for (( ; ; )); do
    case $2 in
      --in) signature+="input $3=$(checksum "$3")"$'\n' ;;
      --setting) signature+=$3$'\n' ;;
      --out) outputs+=("$3") ;;
      --maybe-out) possible+=("$3") ;;
      --model-dir) model_dir=$3 ;;
      --also) also+=("$3") ;;
      --as) [[ -z $TIMBRE_CMD ]] || launch=("$TIMBRE_ROOT/utils/steps/as_job.sh" "$name") ;;
      --) shift 2 && break ;;
    esac
    shift 2
  done
  signature+=$(printf '%s\n' "${1##*/}" "${@:2}")

  judge_step "$name" "$signature"
  if [[ $verdict != finished ]] && ((stage <= last_data_stage)); then
    lock_data --exclusive
    judge_step "$name" "$signature" # Another run may have done it while this one waited.
  fi
  if [[ $verdict == finished ]]; then
    ((stage < first_stage)) || say "stage $stage: $name is up to date"
    return
  fi
  ((stage >= first_stage)) || why="runs before stage $first_stage, since ${why:-its output is missing}"
  say "stage $stage: $name${why:+ ($why)}"

  clear_outputs
  rm -f "$stamp.made"
  save "$stamp.begun" echo "$signature"
  run_guarded "${launch[@]}" "$@" "${also[@]}" || fail "stage $stage failed in $name. Correct the cause above and run again: finished work is kept"
  for file in "${possible[@]}"; do [[ ! -f $file ]] || outputs+=("$file"); done
  save "$stamp.made" find "${outputs[@]}" -type f ! -name '.*'
}

# install_lists FROM TO: copies new and changed files. A copy that the user edited stays, until its original changes;
# then it is set aside.
install_lists() {
  local name original copy installed
  while IFS= read -r name; do
    original=$(checksum "$1/$name") copy=$(checksum "$2/$name") installed=$(recall "installed/$name")
    [[ $original != "$installed" || ($copy == absent && $original != absent) ]] || continue
    lock_data --exclusive
    [[ $copy == "$installed" || $copy == "$original" ]] || set_aside "$2/$name"
    mkdir -p "$2/${name%/*}" "$state/installed/${name%/*}"
    if [[ $original == absent ]]; then rm -f "$2/$name"; else save "$2/$name" cat "$1/$name"; fi
    remember "installed/$name" "$original"
  done < <(find "$1" "$state/installed" -type f ! -name '.*' -printf '%P\n' | sort -u)
}
