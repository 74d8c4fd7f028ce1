#!/usr/bin/env bash
# Score fairseq-generate logs or other outputs; for knowledge points, beside the baselines.
#   scripts/evaluate.sh {points,summary} REFERENCES OUTPUT...
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 3 "$@"
kind=$1 references=$2
shift 2

if [[ $kind == points ]]; then
  for baseline in origin-all origin-reply oracle; do
    printf '%-14s' "$baseline"
    dialkpg baseline "$baseline" "$references" | dialkpg score --ref "$references" --hyp -
  done
fi
for output in "$@"; do
  printf '%-13s ' "$(basename "$output")"
  dialkpg score --ref "$references" --hyp "$output"
done
