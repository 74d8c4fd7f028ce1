#!/usr/bin/env bash
# Run MSAM and the paper's baselines on a built corpus, and print one table of test scores.
#   scripts/baselines.sh CORPUS RUNS UPDATES [SYSTEM...]
# CORPUS is the OUT of preprocess/opendial.sh or topicdial.sh. Every trained system gets UPDATES
# updates on the same batches. A second call goes on where the first stopped.
# Systems: origin-all origin-reply oracle textrank bertsum t5 fid pegasus led bart msam (the default).
# Variables: SEEDS ("1"); T5, PEGASUS, LED and BERT (models by hub name or folder);
# TRAIN and COMPARE (more flags for fairseq-train and for dialkpg compare).
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 3 "$@"
corpus=${1%/} runs=$2 updates=$3
shift 3
(($#)) || set -- origin-all origin-reply oracle textrank bertsum t5 fid pegasus led bart msam

# Sets `task` and `flags` for a trained system. T5 needs a higher learning rate than the others.
choose() {
  task=baseline
  case $1 in
  bertsum) flags=(--arch bertsum --pretrained "${BERT:-google-bert/bert-base-uncased}" --lr 5e-5) ;;
  t5) flags=(--arch transformers --pretrained "${T5:-google-t5/t5-base}" --lr 1e-3) ;;
  fid) choose t5 && flags+=(--fusion-in-decoder) ;;
  pegasus) flags=(--arch transformers --pretrained "${PEGASUS:-google/pegasus-large}") ;;
  led) flags=(--arch transformers --pretrained "${LED:-allenai/led-base-16384}") ;;
  bart) task=dialkpg flags=(--session-encoding joint --salience none) ;;
  msam) task=dialkpg flags=(--salience moe) ;;
  origin-all | origin-reply | oracle | textrank) task=none ;;
  *) echo "dialkpg: error: no system is called '$1'" >&2 && exit 2 ;;
  esac
}
for system; do choose "$system"; done

mkdir -p "$runs"
outputs=()
for system; do
  choose "$system"
  if [[ $task == none ]]; then
    dialkpg baseline "$system" "$corpus/test.jsonl" >"$runs/$system.jsonl"
    outputs+=("$system=$runs/$system.jsonl")
    continue
  fi
  for seed in ${SEEDS:-1}; do
    run=$runs/$system-seed$seed-updates$updates
    if [[ ! -f $run/test.txt ]]; then
      # shellcheck disable=SC2086
      "$root/scripts/train.sh" "$corpus-bin" "$run" "$updates" --task "$task" --seed "$seed" \
        "${flags[@]}" ${TRAIN-} >&2
      "$root/scripts/generate.sh" "$corpus-bin" "$run/checkpoint_best.pt" test "$run/test.txt" \
        --task "$task" --max-len-b 512
    fi
    outputs+=("$system=$run/test.txt")
  done
done
# shellcheck disable=SC2086
dialkpg compare --ref "$corpus/test.jsonl" "${outputs[@]}" --point-metrics ${COMPARE-} |
  tee "$runs/results.md"
