#!/usr/bin/env bash
# Run a study through a real one-node Slurm on loopback, and compare its statistics with a local run's.
#
#   sudo apt-get install slurm-wlm munge && pip install ".[slurm]"
#   sudo env "PATH=$PATH" scripts/slurm_demo.sh [STUDY]
#
# STUDY is `demo` unless you name another, which may be one of yours in ./config.
# It starts its own daemons from a temporary folder and stops them at the end. The system's Slurm is not used.
set -euo pipefail
study=${1:-demo}
work=$(mktemp -d)
chmod 755 "$work"
export SLURM_CONF=$work/slurm.conf PATH=$PATH:/usr/sbin
trap 'kill $(jobs -p) 2>/dev/null; wait; echo "The runs and logs are in $work"' EXIT

cat > "$SLURM_CONF" <<CONF
ClusterName=pcprobe
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MpiDefault=none
MinJobAge=3600
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=8000
PartitionName=main Nodes=node Default=YES State=UP
CONF
mkdir "$work/state" "$work/spool" "$work/cluster" "$work/local"
if [ -d config ]; then
  cp -r config "$work/cluster"
  cp -r config "$work/local"
fi
# The executor clears SLURM_CONF before it calls srun.
mkdir "$work/bin"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > "$work/bin/srun"
chmod +x "$work/bin/srun"
PATH=$work/bin:$PATH
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
  --pid-file "$work/munged.pid" --seed-file "$work/munged.seed" 2> "$work/munged.log" &
sleep 1
slurmctld -D 2> "$work/slurmctld.log" &
slurmd -D -N node 2> "$work/slurmd.log" &
timeout 60 bash -c 'until sinfo -h -o %T | grep -qx idle; do sleep 1; done'

cd "$work/cluster"
# Without an accounting database, jobs have no account and their state comes from squeue.
pcprobe run --slurm --slurm-status-command squeue --slurm-no-account \
  --slurm-init-seconds-before-status-checks 5 --config "study=$study"
pcprobe audit --study "$study"
echo "Slurm completed $(squeue -h -t COMPLETED | wc -l) jobs."
cd "$work/local"
pcprobe run --cores all --quiet rules --config "study=$study"
for file in "results/$study/summary.parquet" "reports/$study"/h[0-9]*.json; do
  cmp "$file" "../cluster/$file"
  echo "identical: $file"
done
