#!/usr/bin/env bash
# doc2dial to topic records in OUT/ and a binarized folder, OUT-bin/.
#   preprocess/doc2dial.sh DOC2DIAL_DIR OUT [dialkpg-preprocess flags...]
#   preprocess/doc2dial.sh SESSIONS OUT [dialkpg-preprocess flags...]
# DOC2DIAL_DIR holds doc2dial_doc.json, doc2dial_dial_train.json and doc2dial_dial_validation.json:
# data/doc2dial/v1.0.1 of https://github.com/doc2dial/sharedtask-dialdoc2021 (CC BY 3.0).
# SESSIONS is JSON Lines, gzipped or not, with each turn's grounding as text: see docs/corpora.md.
# A folder that holds derived_sessions.jsonl.gz and no official files stands for that file.
set -euo pipefail
source "$(dirname "$0")/../scripts/common.sh"
need 2 "$@"
source=$1 out=${2%/}
shift 2

if [[ ! -f $source/doc2dial_doc.json && -f $source/derived_sessions.jsonl.gz ]]; then
  source=$source/derived_sessions.jsonl.gz
fi
if [[ -d $source ]]; then
  dialkpg build "$source"/doc2dial_{doc,dial_train,dial_validation}.json --out "$out"
else
  dialkpg build "$source" --out "$out"
fi
dialkpg-preprocess --task dialkpg --destdir "$out-bin" \
  --train "$out/train.jsonl" --valid "$out/valid.jsonl" --test "$out/test.jsonl" "$@"
