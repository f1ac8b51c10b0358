#!/usr/bin/env bash
# Hands a command to a launcher, once for each TIMBRE_JOB from 1 to <jobs>, with the logs <dir>/log/<name>.N.log.
# A launcher would let a shell read the command and replace any JOB in it, so it gets only a script's name.
# Usage: run_jobs.sh <launcher> [<dir>/]<name> <jobs> <ranks> <threads> <command>...
utils=$(dirname "$(realpath "$0")")
source "$utils/common.sh"
read -ra launcher <<<"$1"
name=${2##*/} jobs=$3 command=("${@:6}") size=(--num-threads $(($4 * $5))) is_ours=false from=$PWD
name=log/${name//[^[:alnum:]._+-]/_} name=${name//JOB/job}
[[ ${launcher[0]##*/} != run_@(local|slurm).sh ]] || is_ours=true size=(--num-threads "$5" --num-ranks "$4")

cd -- "$(dirname -- "$2")" || exit
mkdir -p log
rm -f "$name".[0-9]*.log "$name".done.*
# Status 3 is an answer, and no failure.
cat >"$name.sh" <<END
cd ${from@Q} || exit
$(declare -p PATH "${!TIMBRE_@}")
export TIMBRE_JOB=\$1
trap : TERM
${command[*]@Q}
status=\$?
((status == 0 || status == 3)) || exit \$status
echo \$status >${PWD@Q}/$name.done.\$1
END
# Kaldi's queue.pl and slurm.pl read this.
[[ $is_ours == true || -e path.sh ]] || save path.sh printf 'export PATH=%q\n' "$PATH"
say "the logs of the jobs are $PWD/$name.N.log"
trap : TERM
PATH=$PATH:$utils "${launcher[0]}" "${size[@]}" "${launcher[@]:1}" "JOB=1:$jobs" "$name.JOB.log" bash "$name.sh" JOB || [[ $is_ours == false ]]
for ((number = 1; number <= jobs; number++)); do
  [[ -f $name.done.$number ]] || { tail -n 15 "$name.$number.log" >&2; fail "job $number of $jobs failed; its log is $PWD/$name.$number.log"; }
done
grep -h ': WARNING: ' "$name".[0-9]*.log >&2 || true
status=$(sort "$name".done.* | tail -n 1)
rm "$name".done.*
exit "$status"
