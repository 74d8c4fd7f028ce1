#!/usr/bin/env bash
# Run MSAM and the paper's baselines on a built corpus, and print one table of scores.
#   scripts/baselines.sh CORPUS RUNS UPDATES [SYSTEM...]
# CORPUS is the OUT of preprocess/opendial.sh or topicdial.sh. Every trained system gets UPDATES
# updates on the same batches. A second call goes on where the first stopped.
# Systems: origin-all origin-reply oracle textrank bertsum t5 fid pegasus led bart, and of MSAM:
#   separate (no salience), printed (the paper's labels, feed, heads and rate), restarting (ours,
#   with the paper's positions) and msam (the defaults). All run by default.
# The paper's ablations run when named: {joint,separate}-{token,utterance,session,linear,moe}.
# Variables: SEEDS ("1"); SPLIT (test); T5, PEGASUS, LED and BERT (models by hub name or folder);
# TRAIN, GENERATE and COMPARE (more flags for fairseq-train, fairseq-generate and dialkpg compare).
set -euo pipefail
shopt -s extglob
source "$(dirname "$0")/common.sh"
need 3 "$@"
corpus=${1%/} runs=$2 updates=$3
shift 3
(($#)) || set -- origin-all origin-reply oracle textrank bertsum t5 fid pegasus led bart \
  separate printed restarting msam
GENERATE="--max-len-b 512 ${GENERATE-}"

# Sets `task`, `data` and `flags` for a trained system. T5 needs a higher learning rate than the rest.
choose() {
  task=baseline data=$corpus-bin
  case $1 in
  bertsum) flags=(--arch bertsum --pretrained "${BERT:-google-bert/bert-base-uncased}" --lr 5e-5) ;;
  t5) flags=(--arch transformers --pretrained "${T5:-google-t5/t5-base}" --lr 1e-3) ;;
  fid) choose t5 && flags+=(--fusion-in-decoder) ;;
  pegasus) flags=(--arch transformers --pretrained "${PEGASUS:-google/pegasus-large}") ;;
  led) flags=(--arch transformers --pretrained "${LED:-allenai/led-base-16384}") ;;
  bart) task=dialkpg flags=(--session-encoding joint --salience none) ;;
  separate) task=dialkpg flags=(--session-encoding separate --salience none) ;;
  restarting) task=dialkpg flags=(--session-encoding separate) ;;
  printed) choose separate-moe ;;
  @(joint|separate)-@(token|utterance|session|linear|moe))
    task=dialkpg data=$corpus-printed-bin
    flags=(--session-encoding "${1%-*}" --salience "${1#*-}" --salience-feed gold)
    flags+=(--unit-states marker)
    ;;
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
    dialkpg baseline "$system" "$corpus/$split.jsonl" >"$runs/$system-$split.jsonl"
    outputs+=("$system=$runs/$system-$split.jsonl")
    continue
  fi
  if [[ $data == *-printed-bin && ! -d $data ]]; then
    dialkpg-preprocess --task dialkpg --destdir "$data" --token-labels paper --thresholds paper \
      --train "$corpus/train.jsonl" --valid "$corpus/valid.jsonl" --test "$corpus/test.jsonl" >&2
  fi
  for seed in ${SEEDS:-1}; do
    run=$runs/$system-seed$seed-updates$updates
    run_once "$data" "$run" "$updates" "$task" --seed "$seed" "${flags[@]}"
    outputs+=("$system=$run/$split.txt")
  done
done
# shellcheck disable=SC2086
dialkpg compare --ref "$corpus/$split.jsonl" "${outputs[@]}" --point-metrics ${COMPARE-} |
  tee "$runs/$split.md"
