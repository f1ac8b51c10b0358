#!/usr/bin/env bash
# Runs stages 0 to 2 of egs/voxceleb as arrays of local jobs, on m4a files of real speech in VoxCeleb's layout.
# Usage: voxceleb_stages.sh [FILES [SECONDS]]       100,000 files of about 2 s by default
source "$(dirname "$0")/scratch.sh"
[[ -d $speech ]] || { say "SKIPPED: needs speechocean762 in ../shared/data" && exit; }
files=${1:-100000} seconds=${2:-2}
ffmpeg=("$root/tools/ffmpeg/bin/ffmpeg" -nostdin -v error -y)

# One long AAC stream, which is then cut without decoding. Each round cuts it at other places, so that no two files are alike.
root=$speech/ awk '{ print NR, ENVIRON["root"] $2 }' "$speech/train/wav.scp" >source.scp
mkdir wav cuts
awk '{ print $1, "wav/" $1 ".wav" }' source.scp >wav.scp
decode-audio --verbose=-1 scp:source.scp scp:wav.scp
tail -qc +45 wav/*.wav | "${ffmpeg[@]/-nostdin/-hide_banner}" -f s16le -ar 16000 -i - -af silenceremove=stop_periods=-1:stop_duration=0.1:stop_threshold=-40dB -c:a aac -aac_coder fast -b:a 48k long.m4a
for ((round = 0; $(find cuts -name '*.m4a' | wc -l) < files + 80; round++)); do
  awk -v round="$round" -v seconds="$seconds" 'BEGIN { print round * 0.064 % seconds, seconds + int(round * 0.064 / seconds) * 0.064 }' | {
    read -r start length
    "${ffmpeg[@]}" -i long.m4a -ss "$start" -c copy -f segment -segment_time "$length" -reset_timestamps 1 "cuts/$round-%05d.m4a"
  }
done

# 180 files a speaker and 9 a video, as in VoxCeleb 2, and 80 files of VoxCeleb 1 with a list of trials.
find cuts -name '*.m4a' -size +4k | sort | awk -v files="$files" 'NR <= files + 80 { n = NR - 81
  if (n < 0) printf "%s corpus/vox1/test/wav/id%05d/v%010d/%05d.m4a\n", $0, 10270 + NR % 10, NR % 20, NR
  else printf "%s corpus/vox2/dev/aac/id%05d/v%010d/%05d.m4a\n", $0, n / 180, n / 9, n % 180 }' >moves
awk '{ sub(/\/[^\/]*$/, "", $2); print $2 }' moves | uniq | xargs mkdir -p
perl -lane 'rename $F[0], $F[1] or die' moves
rm -r cuts wav
awk -F/ '/vox1/ { name = $(NF - 2) "/" $(NF - 1) "/" $NF; sub(/m4a$/, "wav", name); for (other in seen) print (seen[other] == $(NF - 2)), other, name
                  seen[name] = $(NF - 2) }' moves >corpus/vox1/veri_test2.txt

echo valid-utterances = 200 >small.conf
for stage in 0 1 2; do
  "$root/tools/bench/bin/time" -o time -f '%e %U %S %M' "$root/egs/voxceleb/run.sh" --corpus corpus --work-dir work --config small.conf \
    --cmd run_local.sh --nj 4 --stage "$stage" --stop-stage "$stage" 2>log || fail "$(<log)"
  awk -v stage="$stage" -v disk="$(du -sm work | cut -f 1)" \
    '{ printf "stage %d: %.0f s, %.0f s of processor time, largest process %.0f MB, work directory %d MB\n", stage, $1, $2 + $3, $4 / 1024, disk }' time
done
awk '{ sum += $2 } END { printf "%d files, %.1f hours; ", NR, sum / 3600 }' work/data/train/utt2dur
echo "$(wc -l <work/data/egs/shards/train/utt2spk) in the training shards"
