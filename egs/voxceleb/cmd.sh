# shellcheck shell=bash disable=SC2034
# Job launchers; see docs/clusters.md. With none, the tools run here, on threads. A cmd.sh in the work directory comes after this.
cmd=''         # such as "run_slurm.sh --mem 4G"
train_cmd=''   # for training, if not cmd: "run_slurm.sh --gpu 1 --mem 64G", which gives each rank a GPU and 8 cores
extract_cmd='' # for embeddings, if not cmd
