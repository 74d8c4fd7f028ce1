#!/usr/bin/env bash
# DialogSum to a binarized folder, with the paper's 7 topics.
#   preprocess/dialogsum.sh CORPUS_DIR OUT [dialkpg-preprocess flags...]
# CORPUS_DIR holds dialogsum.{train,dev,test}.jsonl: DialogSum_Data/ of
# https://github.com/cylnlp/dialogsum (CC BY-NC-SA 4.0).
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
need 2 "$@"
corpus=$1/dialogsum out=$2
shift 2
[[ " ${*-} " == *" --reuse"* ]] || set -- --topics 7 "$@"

dialkpg-preprocess --task tidsum --destdir "$out" \
  --train "$corpus.train.jsonl" --valid "$corpus.dev.jsonl" --test "$corpus.test.jsonl" "$@"
