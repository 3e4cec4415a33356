#!/bin/bash
# NOT YET RUN UNDER A REAL SCHEDULER. For nodes with 4 GPUs. Copy with-mps beside it; then: qsub pbs.sh
#PBS -N splitqmc
#PBS -A YOUR_ACCOUNT
#PBS -l select=2:ncpus=32:mpiprocs=4:ngpus=4
#PBS -l place=scatter:excl
#PBS -l walltime=02:00:00
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"

input=dmc.xml # a deck, or a list of twists; set max_seconds in each deck to 10 minutes under the wall time
project=nio   # its <project id>

# No script binds ranks to GPUs: each rank sees all four and picks its own.
# The options are those of MPICH and Cray; with Open MPI, write --map-by ppr:4:node for -ppn 4.
nodes=$(sort -u "$PBS_NODEFILE" | wc -l)
export OMP_NUM_THREADS=8
status=0
mpiexec -n $((4 * nodes)) -ppn 4 ./with-mps "$PBS_JOBID" splitqmc --resume "$input" || status=$?
mpiexec -n "$nodes" -ppn 1 ./with-mps "$PBS_JOBID" --stop || true

if ((status == 0)) && grep -q '"status": "stopped"' "$project".*report.json; then
  qsub pbs.sh
fi
exit $status
