#!/usr/bin/env bash
# One job on eight GPUs of two nodes: sbatch scripts/slurm.sbatch configs/usa.toml
#SBATCH --job-name=mst-cluster
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=00:10:00
set -euo pipefail

# The rendezvous file, the input and the download cache must be on a file system that all nodes see.
# In Slurm 22.05, srun does not inherit --cpus-per-task.
srun --cpus-per-task "$SLURM_CPUS_PER_TASK" \
    mst-cluster run "$1" --threads "$SLURM_CPUS_PER_TASK" --rendezvous "rendezvous-$SLURM_JOB_ID"
