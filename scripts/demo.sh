#!/usr/bin/env bash
# Fine-tune BART-base on the examples, score it, and print knowledge points for unseen chats.
set -euo pipefail
source "$(dirname "$0")/common.sh"
cd "$root"
examples=examples/points data=data/demo-bin run=checkpoints/demo
rm -rf "$run"
mkdir -p "$run"

# step TITLE COMMAND...: fairseq's long log goes to a file, and is shown if the step fails.
step() {
  echo "== $1"
  "${@:2}" >>"$run/demo.log" 2>&1 || { tail -n 20 "$run/demo.log" >&2; exit 1; }
}

step "dialkpg-preprocess" dialkpg-preprocess --task dialkpg --destdir "$data" \
  --train "$examples/train.jsonl" --valid "$examples/valid.jsonl" --test "$examples/test.jsonl"
step "fairseq-train: BART-base (a 560 MB download the first time); follow $run/demo.log" \
  scripts/train.sh "$data" "$run" 30 --max-tokens 400 --dropout 0 \
  --validate-interval 100 --save-interval 100 --no-save-optimizer-state --no-last-checkpoints
step "fairseq-generate" scripts/generate.sh "$data" "$run/checkpoint_best.pt" test "$run/msam.txt"
echo "== dialkpg score"
scripts/evaluate.sh points "$examples/test.jsonl" "$run/msam.txt" | sed 's/  (.*//'
echo "== dialkpg points $examples/test.jsonl --model $run/checkpoint_best.pt"
dialkpg points "$examples/test.jsonl" --model "$run/checkpoint_best.pt"
