#!/usr/bin/env bash
# Runs a tool on several ranks: with srun in a Slurm job that has that many tasks, and otherwise with mpirun.
# Usage: run_ranks.sh <num-ranks> <host file, or ''> <tool> <argument>...
source "$(dirname "$(realpath "$0")")/common.sh"
ranks=$1 hosts=$2 tool=$(command -v "$3")

if [[ -z $hosts && ${SLURM_NTASKS:-0} -ge $ranks && $(srun --mpi=list 2>&1) == *pmix* ]]; then
  launcher=(srun --mpi=pmix --kill-on-bad-exit "--ntasks=$ranks" "--cpus-per-task=${SLURM_CPUS_PER_TASK:-1}")
else
  mpirun=$(realpath "$tool") mpirun=${mpirun%/*/*}/lib/mpirun
  [[ -L $mpirun ]] || fail "this build has no Open MPI, which several ranks need. See INSTALL"
  launcher=("$(cd "${mpirun%/*}" && realpath --no-symlinks "$(readlink mpirun)")" --allow-run-as-root --oversubscribe --bind-to none -np "$ranks"
    -x PATH ${TIMBRE_GPU_PARTS:+-x TIMBRE_GPU_PARTS} ${TIMBRE_ALLOW_PIPES:+-x TIMBRE_ALLOW_PIPES}
    ${TIMBRE_FILE_REPORTS:+-x TIMBRE_FILE_REPORTS} ${hosts:+--hostfile "$hosts"})
fi

# On SIGTERM either launcher kills its ranks at once. They pass SIGUSR1 on, which leaves time for a checkpoint.
exec "$(find_run_step)" --stop-by-usr1 - -- "${launcher[@]}" "$tool" "${@:4}"
