#!/usr/bin/env bash
# Run TIDSum, its variants and plain BART on one corpus, and print one table of scores.
#   scripts/summarizers.sh TRAIN VALID TEST RUNS UPDATES [SYSTEM...]
# Every system gets UPDATES updates on the same batches. A second call goes on where the first stopped.
# Systems: bart, printed (the paper's TIDSum), no-prompt and no-extractor (its ablations), light
#   (our TopClus, on the light encoder), kmeans (k-means topics, with the prompt after <s> and
#   projected) and single-stage. All run by default.
# Variables: TOPICS (5); SEEDS ("1"); SPLIT (test); PREPROCESS, TRAIN, GENERATE and COMPARE (more flags
# for dialkpg-preprocess, fairseq-train, fairseq-generate and dialkpg compare).
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 5 "$@"
train=$1 valid=$2 test=$3 runs=$4 updates=$5 topics=${TOPICS:-5}
shift 5
(($#)) || set -- bart printed no-prompt no-extractor light kmeans single-stage

# Sets the topic model's `encoder`, `labels` and `folder`, and the `flags` of training.
choose() {
  encoder=none labels=() folder=
  case $1 in
  bart) flags=(--no-topic-prompt --no-topic-extractor) ;;
  single-stage) flags=(--single-stage-topics "$topics") ;;
  light) encoder=light flags=() ;;
  kmeans)
    encoder=light labels=(--topic-method kmeans) folder=kmeans
    flags=(--prompt-place second --prompt-projection linear)
    ;;
  printed)
    encoder=bert labels=(--topic-method topclus --topic-pooling cls --no-topic-balance)
    flags=(--prompt-place first --prompt-projection none --topic-temperature 1)
    flags+=(--generation-loss sum)
    ;;
  no-prompt | no-extractor) choose printed && flags+=("--no-topic-${1#no-}") ;;
  *) echo "dialkpg: error: no system is called '$1'" >&2 && exit 2 ;;
  esac
  folder=$runs/${folder:-$encoder}-bin
}
for system; do choose "$system"; done

# Under set -u, bash 3.2 takes an empty array for an unset one, hence ${array[@]+...}.
outputs=()
for system; do
  choose "$system"
  # shellcheck disable=SC2086
  [[ -d $folder ]] ||
    dialkpg-preprocess --task tidsum --train "$train" --valid "$valid" --test "$test" \
      --destdir "$folder" --topic-encoder "$encoder" --topics "$topics" \
      ${labels[@]+"${labels[@]}"} ${PREPROCESS-} >&2
  for seed in ${SEEDS:-1}; do
    run=$runs/$system-seed$seed-updates$updates
    run_once "$folder" "$run" "$updates" tidsum --seed "$seed" \
      ${flags[@]+"${flags[@]}"}
    outputs+=("$system=$run/$split.txt")
  done
done
# shellcheck disable=SC2086
dialkpg compare --ref "${!split}" "${outputs[@]}" ${COMPARE-} | tee "$runs/$split.md"
