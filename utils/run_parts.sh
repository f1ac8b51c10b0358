#!/usr/bin/env bash
# Runs a tool on parts of its list, as a launcher's jobs, and joins their archives into the bytes of a single run. The list is
# that of --segments, or else the scp. With a utt2dur beside it the parts are of equal duration. Finished parts outlive a kill.
# Usage: run_parts.sh <launcher> [<dir>/]<name> <jobs> <tool> <argument>... ark:X.ark|ark,scp,abs:X.ark,X.scp
self=$(realpath "$0")
source "${self%/*}/common.sh"
archive=${*: -1} list='' durations=''
archive=${archive#*:} archive=${archive%%.ark,*} archive=${archive%.ark}.ark parts=${archive%/*}/.parts
for word in "${@:5}"; do
  [[ $word != --segments=?* && ($word != scp:* || -n $list) ]] || list=${word#*[=:]}
  [[ $word != --write-utt2dur=* ]] || durations=${word#*:}
done

if [[ $1 == --job ]]; then
  part=$parts/$TIMBRE_JOB command=("${@:4:$#-4}")
  command=("${command[@]/%"$list"/"$part.list"}")
  exec run-step "--work-dir=$parts" "$TIMBRE_JOB" -- "${command[@]/#--write-utt2dur=*/"--write-utt2dur=ark,t:$part.utt2dur"}" --num-threads=1 "ark:$part.ark"
fi

mkdir -p "$parts"
clean_list "$list" >"$parts/all"
cat "${list%/*}/utt2dur" >"$parts/seconds" 2>/dev/null || :
count=$(cd "$parts" && awk -v jobs="$3" '
  pass == 1 { seconds[$1] = $2; next }
  { own = $1 in seconds ? seconds[$1] + 0.01 : 1 }
  pass == 2 { total += own; next }
  { job = int((sum + own / 2) * jobs / total); sum += own }
  !count || job != last { close(count++ ".list"); last = job }
  { print >(count ".list") } END { print count }' pass=1 seconds pass=2 all pass=3 all)
[[ -n $count ]] || fail "$list is empty"
trap : TERM
"${self%/*}/run_jobs.sh" "$1" "$2" "$count" 1 1 "$self" --job - - "${@:4}"

joined() (cd "$parts" && seq -f "%.0f.$1" "$count" | xargs cat)
[[ -z $durations ]] || save "$durations" joined utt2dur
if [[ ${*: -1} == ark:* ]]; then
  save "$archive" joined ark
else
  joined ark | (cd "${archive%/*}" && file=${archive##*/} && copy-vector --verbose=-1 ark:- "ark,scp,abs:$file,${file%.ark}.scp")
fi
# The archive starts as the first part does, so that part's record of its origin holds for it.
[[ ! -f $parts/1.ark.origin ]] || cp "$parts/1.ark.origin" "$archive.origin"
rm -r "$parts"
