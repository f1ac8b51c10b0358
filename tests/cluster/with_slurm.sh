#!/usr/bin/env bash
# Runs a command beside a Slurm of one node, which has a network namespace of its own and keeps its files in ./slurm.
# It has eight GPUs in name, $SLURM_TEST_CPUS cores and $SLURM_TEST_MB of memory.
# Jobs of the partition "urgent" pre-empt those of "usual". Exits with 77 if Slurm cannot be run.
# Usage: with_slurm.sh <command>...
set -euo pipefail
PATH=$PATH:/usr/sbin
if [[ $1 != --inside ]]; then
  if ! type slurmctld slurmd sbatch munged >/dev/null || ! unshare --net --uts ip link add name probe type veth; then
    echo "needs root, and Debian's slurmctld, slurmd, slurm-client, munge, libpmix-dev and iproute2" >&2
    exit 77
  fi
  exec unshare --net --uts "$0" --inside "$@"
fi

hostname localhost
ip link set lo up
# Names are looked up only if there is an address besides the loopback's.
ip link add name stub type veth
ip address add 10.77.0.1/24 dev stub

home=$PWD/slurm
mkdir -p "$home"/{state,spool}
(umask 077 && head -c 128 /dev/urandom >"$home/key")
export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket=$home/munge,cred_expire=10
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MaxArraySize=10
GresTypes=gpu
NodeName=localhost CPUs=${SLURM_TEST_CPUS:-4} RealMemory=${SLURM_TEST_MB:-8000} Gres=gpu:8
PartitionName=usual Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
END

# Slurm only counts these and names them to jobs.
for gpu in {0..7}; do mknod "$home/gpu$gpu" c 1 3; done
echo "Name=gpu File=$home/gpu[0-7]" >"$home/gres.conf"

daemons=()
trap 'scancel --me || true; kill "${daemons[@]}"; wait' EXIT
munged --foreground --force "--socket=$home/munge" "--key-file=$home/key" "--pid-file=$home/munged.pid" "--seed-file=$home/seed" \
  &>"$home/munged.log" &
daemons+=($!)
until [[ -S $home/munge ]] || ((SECONDS > 30)); do sleep 0.1; done
for daemon in slurmctld slurmd; do
  "$daemon" -D &>"$home/$daemon.log" &
  daemons+=($!)
done
until [[ $(sinfo --noheader --format=%t 2>&1) == idle ]]; do
  ((SECONDS < 60)) || { tail "$home"/*.log >&2 && exit 1; }
  sleep 0.2
done
"${@:2}"
