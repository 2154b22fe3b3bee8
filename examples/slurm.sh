#!/usr/bin/env bash
# Runs an experiment as a job array:  sbatch examples/slurm.sh study.toml -o results
# Submit it again to retry whatever failed or ran out of time.
#SBATCH --array=0-7
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=02:00:00
exec vulsmith experiment "$@" \
    --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
    --threads "$SLURM_CPUS_PER_TASK"
