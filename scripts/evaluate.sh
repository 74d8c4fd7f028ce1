#!/usr/bin/env bash
# Score fairseq-generate logs or other outputs; for knowledge points, beside the baselines.
# Where the real files2rouge is installed, it scores them too.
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
lines=$(mktemp -d)
trap 'rm -rf "$lines"' EXIT
for output in "$@"; do
  printf '%-13s ' "$(basename "$output")"
  dialkpg score --ref "$references" --hyp "$output" --line-files "$lines/files"
  if command -v files2rouge >/dev/null; then
    files2rouge "$lines/files/references.txt" "$lines/files/outputs-1.txt"
  fi
done
