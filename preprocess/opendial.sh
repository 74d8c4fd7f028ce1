#!/usr/bin/env bash
# OpenDialKG to topic records in OUT/ and a binarized folder, OUT-bin/.
#   preprocess/opendial.sh opendialkg.csv OUT [dialkpg-preprocess flags...]
# The file is data/opendialkg.csv of https://github.com/facebookresearch/opendialkg (CC BY-NC 4.0).
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
need 2 "$@"
csv=$1 out=${2%/}
shift 2

dialkpg build "$csv" --out "$out"
dialkpg-preprocess --task dialkpg --destdir "$out-bin" \
  --train "$out/train.jsonl" --valid "$out/valid.jsonl" --test "$out/test.jsonl" "$@"
