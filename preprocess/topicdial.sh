#!/usr/bin/env bash
# FaithDial to topic records in OUT/ and a binarized folder, OUT-bin/.
#   preprocess/topicdial.sh FAITHDIAL_DIR data.json OUT [dialkpg-preprocess flags...]
#   preprocess/topicdial.sh SESSIONS none OUT [dialkpg-preprocess flags...]
# FAITHDIAL_DIR holds train.json, valid.json and test.json: data/ of
# https://huggingface.co/datasets/McGill-NLP/FaithDial (MIT). The topics come from data.json of
# Wizard of Wikipedia, https://parl.ai/projects/wizard_of_wikipedia (CC BY 4.0).
# The second form takes one file of sessions with knowledge, and groups those that have no topic,
# broadly enough to give Wizard of Wikipedia the paper's 2.3 sessions a topic.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
need 3 "$@"
sources=("$1") out=${3%/}
[[ ! -d $1 ]] || sources=("$1"/{train,valid,test}.json)
if [[ $2 == none ]]; then sources+=(--threshold 0.35); else sources+=(--align-to "$2"); fi
shift 3

dialkpg build "${sources[@]}" --out "$out"
dialkpg-preprocess --task dialkpg --destdir "$out-bin" \
  --train "$out/train.jsonl" --valid "$out/valid.jsonl" --test "$out/test.jsonl" "$@"
