#!/usr/bin/env bash
# SAMSum to a binarized folder, with the paper's 5 topics.
#   preprocess/samsum.sh CORPUS_DIR OUT [dialkpg-preprocess flags...]
# CORPUS_DIR holds train.json, val.json and test.json: corpus.7z, an ancillary file of
# https://arxiv.org/abs/1911.12237 (CC BY-NC-ND 4.0).
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
need 2 "$@"
corpus=$1 out=$2
shift 2

dialkpg-preprocess --task tidsum --destdir "$out" \
  --train "$corpus/train.json" --valid "$corpus/val.json" --test "$corpus/test.json" "$@"
