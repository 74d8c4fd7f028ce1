#!/usr/bin/env bash
# Generate for one split with fairseq-generate, into a log that `dialkpg score` reads.
#   scripts/generate.sh DATA CHECKPOINT SPLIT LOG [fairseq-generate flags...]
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 4 "$@"
data=$1 checkpoint=$2 split=$3 log=$4
shift 4

task=$(task_of "$data")
trap 'rm -f "$log.partial"' EXIT
fairseq-generate "$data" --user-dir "$(dialkpg user-dir)" --task "$task" \
  --path "$checkpoint" --gen-subset "$split" --max-tokens 6000 "$@" >"$log.partial"
mv "$log.partial" "$log"
