#!/usr/bin/env bash
# Remake a shipped model in checkpoints/. A second call goes on where the first stopped.
#   scripts/train_shipped.sh points SERVICE_DIR
#   scripts/train_shipped.sh summary SAMSUM_DIR DIALOGSUM_DIR
# SERVICE_DIR holds the corpora that preprocess/service/README.md lists.
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 2 "$@"
name=$1
shift
data=$root/data/$name run=$root/checkpoints/$name-run

case $name in
points)
  labels=(--task dialkpg --token-labels evidence)
  updates=1400 training=(--max-tokens 1500 --lora-rank 24 --gate-width 64 --new-parameter-lr 2e-3
    --token-weight 1 --utterance-weight 0.25 --session-weight 0.1)
  ;;
summary)
  labels=(--task tidsum --topic-encoder light --topics 7)
  updates=2700 training=(--max-tokens 2400 --lora-rank 20)
  ;;
*) echo "dialkpg: error: no shipped model is called '$name'" >&2 && exit 2 ;;
esac

# stage NAME UPDATES [flags...]: train on $data$NAME-bin into $run$NAME
stage() {
  "$root/scripts/train.sh" "$data$1-bin" "$run$1" "${@:2}" "${training[@]}" --dropout 0 \
    --warmup-updates 100 --save-interval-updates 350 --keep-interval-updates 1 --disable-validation
  model=$run$1/checkpoint_last.pt
}

if [[ ! -d $data-bin ]]; then
  PYTHONPATH=$root python -m "preprocess.shipped.$name" "$@" "$data"
  dialkpg-preprocess "${labels[@]}" --destdir "$data-bin" \
    --train "$data/train.jsonl" --valid "$data/valid.jsonl"
fi
stage "" "$updates" --lr 7e-4
if [[ $name == summary ]]; then
  for part in second third; do
    [[ -d $data-$part-bin ]] || dialkpg-preprocess --task tidsum --reuse "$data-bin" \
      --destdir "$data-$part-bin" --train "$data/$part.jsonl"
  done
  stage -second 1800 --lr 5e-4 --finetune-from-model "$model"
  stage -third 600 --lr 2e-4 --finetune-from-model "$model"
fi
dialkpg export "$model" "$run/export" --adapter --half
cp "$run"/export/* "$root/checkpoints/$name/" # beside its card
