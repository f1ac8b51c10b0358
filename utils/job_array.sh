# shellcheck shell=bash
# What the job launchers share: Kaldi's command line, and the verdict.
# shellcheck disable=SC2034  # The launchers read these variables.
utils=$(cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")" && pwd)
source "$utils/common.sh"

declare -A option=([mem]='' [gpu]=0 [num-threads]=1 [num-ranks]=1 [max-jobs-run]='')
other_options=()
variable='' first=1 last=1

# As in Kaldi, a word is read by the shell, unless it holds white space: then it is quoted.
join_command() {
  local word
  for word; do
    if [[ $word =~ ^[^[:space:]]+$ ]]; then
      printf '%s ' "$word"
    elif [[ $word == *'"'* ]]; then
      printf "'%s' " "${word//\'/\'\\\'\'}"
    else
      printf '"%s" ' "$word"
    fi
  done
}

# Sets `option`, `other_options`, `variable`, `first`, `last`, `log` and `command`.
read_array() {
  local name
  while (($# > 0)); do
    name=${1#--} name=${name%%=*} name=${name//_/-}
    if [[ $1 == -h || $1 == --help ]]; then
      header_of "$0"
      exit
    elif [[ $1 == --?* ]]; then
      [[ $1 != *=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
      [[ -n ${2-} ]] || wrong_usage "$1 needs a value"
      if [[ -n ${option[$name]+known} ]]; then option[$name]=$2; else other_options+=("$1=$2"); fi
      shift
    elif [[ $1 =~ ^([[:alpha:]_][[:alnum:]_]*)=([0-9]{1,7})(:([0-9]{1,7}))?$ && -z $variable ]]; then
      variable=${BASH_REMATCH[1]} first=$((10#${BASH_REMATCH[2]})) last=$((10#${BASH_REMATCH[4]:-$first}))
    else
      break
    fi
    shift
  done
  (($# >= 2)) || wrong_usage "give a log file and a command"
  [[ $1 != -* && ! $1 =~ ^[[:alnum:]_]+=.*: ]] || wrong_usage "\"$1\" is neither an option nor a range such as JOB=1:8"
  log=$1 command=$(join_command "${@:2}")
  ((first >= 1 && first <= last)) || wrong_usage "jobs are numbered upwards from 1, not from $first to $last"
  ((first == last)) || [[ $log == *"$variable"* ]] || wrong_usage "the log's name needs $variable in it, or all jobs would write one file"
  [[ ${option[gpu]} =~ ^(0|[1-9][0-9]{0,3})$ ]] || wrong_usage "--gpu must be a whole number"
  for name in num-threads num-ranks max-jobs-run; do
    [[ ${option[$name]} =~ ^([1-9][0-9]{0,5})?$ ]] || wrong_usage "--$name must be a whole number from 1"
  done
}

log_of() { if [[ -n $variable ]]; then echo "${log//"$variable"/$1}"; else echo "$log"; fi; }

# Sets `statuses` to a new folder that every host sees, and `job` to the command that takes a job's number.
prepare_array() {
  mkdir -p -- "$(dirname -- "$(log_of "$first")")"
  statuses=$(mktemp -d -- "$(dirname -- "$(log_of "$first")")/.jobs-XXXXXX")
  trap 'rm -rf -- "$statuses"' EXIT
  job=("$utils/run_job.sh" "$variable" "$log" "$command" "$statuses")
}

# judge_array WHY: fails unless each job has left the status 0. WHY is said of one that has left none.
judge_array() {
  local number failed=() fate=$1
  for ((number = first; number <= last; number++)); do
    [[ -f $statuses/$number && $(<"$statuses/$number") == 0 ]] || failed+=("$number")
  done
  ((${#failed[@]} > 0)) || return 0
  [[ ! -f $statuses/${failed[0]} ]] || fate="ended with status $(<"$statuses/${failed[0]}")"
  tail -n 15 -- "$(log_of "${failed[0]}")" >&2 || true
  fail "${#failed[@]} of $((last - first + 1)) jobs failed. Job ${failed[0]} $fate; its log is $(log_of "${failed[0]}")"
}
