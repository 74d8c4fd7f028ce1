#!/usr/bin/env bash
# Run a short pipeline with the dialkpg and fairseq on PATH, in a scratch folder.
#   scripts/check_install.sh
set -euo pipefail
examples=$(cd "$(dirname "$0")/../examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

dialkpg points "$examples/support.csv" | grep -F "Refunds take 14 days."
dialkpg summarize "$examples/summaries/test.jsonl"
dialkpg-preprocess --task dialkpg --destdir bin --sentencepiece-size 400 \
  --train "$examples/points/train.jsonl" --valid "$examples/points/valid.jsonl"
common=(bin --user-dir "$(dialkpg user-dir)" --task dialkpg --max-tokens 1000)
fairseq-train "${common[@]}" --arch msam_tiny --criterion msam --optimizer adam --lr 3e-3 \
  --max-update 4 >train.log 2>&1 || { cat train.log && exit 1; }
fairseq-generate "${common[@]}" --path checkpoints/checkpoint_last.pt --gen-subset valid \
  --max-len-b 9 >valid.log
dialkpg score --ref "$examples/points/valid.jsonl" --hyp valid.log
echo "The installation at $(dirname "$(dialkpg user-dir)") works."
