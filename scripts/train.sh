#!/usr/bin/env bash
# Fine-tune on a binarized folder with fairseq-train. A second call resumes the run.
#   scripts/train.sh DATA RUN_DIR UPDATES [fairseq-train flags...]
# Later flags override the ones here, as in: --arch msam_large --lr 3e-5
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 3 "$@"
data=$1 run=$2 updates=$3
shift 3

task=$(task_of "$data")
method=${task/dialkpg/msam}
mkdir -p "$run"
fairseq-train "$data" --save-dir "$run" --user-dir "$(dialkpg user-dir)" \
  --task "$task" --arch "${method}_base" --criterion "$method" \
  --optimizer adam --weight-decay 0.01 --clip-norm 1 --max-tokens 1400 \
  --lr 1e-4 --lr-scheduler polynomial_decay --warmup-updates $((updates / 12)) \
  --total-num-update "$updates" --max-update "$updates" \
  --no-epoch-checkpoints --log-format simple --log-interval 10 \
  "$@" 2>&1 | tee -a "$run/train.log"
