#!/usr/bin/env bash
# Run TIDSum, its variants and plain BART on one corpus, and print one table of scores.
#   scripts/summarizers.sh TRAIN VALID TEST RUNS UPDATES [SYSTEM...]
# Every system gets UPDATES updates on the same batches. A second call goes on where the first stopped.
# Systems: bart, printed (the paper's TIDSum), no-prompt and no-extractor (its ablations), light
#   (our topic model, on the light encoder) and single-stage. All run by default.
# Variables: TOPICS (5); SEEDS ("1"); SPLIT (test); PREPROCESS, TRAIN, GENERATE and COMPARE (more flags
# for dialkpg-preprocess, fairseq-train, fairseq-generate and dialkpg compare).
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 5 "$@"
train=$1 valid=$2 test=$3 runs=$4 updates=$5 topics=${TOPICS:-5}
shift 5
(($#)) || set -- bart printed no-prompt no-extractor light single-stage

# Sets the topic model's `encoder` and `labels`, and the `flags` of training.
choose() {
  encoder=none labels=()
  case $1 in
  bart) flags=(--no-topic-prompt --no-topic-extractor) ;;
  single-stage) flags=(--single-stage-topics "$topics") ;;
  light) encoder=light flags=() ;;
  printed) encoder=bert labels=(--topic-pooling cls --no-topic-balance) flags=() ;;
  no-prompt | no-extractor) choose printed && flags=("--no-topic-${1#no-}") ;;
  *) echo "dialkpg: error: no system is called '$1'" >&2 && exit 2 ;;
  esac
}
for system; do choose "$system"; done

# Under set -u, bash 3.2 takes an empty array for an unset one, hence ${array[@]+...}.
outputs=()
for system; do
  choose "$system"
  # shellcheck disable=SC2086
  [[ -d $runs/$encoder-bin ]] ||
    dialkpg-preprocess --task tidsum --train "$train" --valid "$valid" --test "$test" \
      --destdir "$runs/$encoder-bin" --topic-encoder "$encoder" --topics "$topics" \
      ${labels[@]+"${labels[@]}"} ${PREPROCESS-} >&2
  for seed in ${SEEDS:-1}; do
    run=$runs/$system-seed$seed-updates$updates
    run_once "$runs/$encoder-bin" "$run" "$updates" tidsum --seed "$seed" \
      ${flags[@]+"${flags[@]}"}
    outputs+=("$system=$run/$split.txt")
  done
done
# shellcheck disable=SC2086
dialkpg compare --ref "${!split}" "${outputs[@]}" ${COMPARE-} | tee "$runs/$split.md"
