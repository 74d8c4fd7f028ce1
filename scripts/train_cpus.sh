#!/usr/bin/env bash
# scripts/train.sh on several CPU workers of this machine. An update has a batch from each.
#   scripts/train_cpus.sh WORKERS DATA RUN_DIR UPDATES [fairseq-train flags...]
# OMP_NUM_THREADS sets each worker's threads; by default they share the cores.
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 4 "$@"
workers=$1
shift

cores=$(getconf _NPROCESSORS_ONLN)
export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$((cores > workers ? cores / workers : 1))}
# The workers meet in a file, and talk over the loopback interface alone.
export GLOO_SOCKET_IFNAME=${GLOO_SOCKET_IFNAME:-$([[ $(uname) == Darwin ]] && echo lo0 || echo lo)}
meeting=$(mktemp -d) running=
set -m # each worker in a process group, so that all of it can be stopped
trap 'for job in $running; do kill -- "-$job" 2>/dev/null || true; done; rm -rf "$meeting"' EXIT
for ((rank = 0; rank < workers; rank++)); do
  "$root/scripts/train.sh" "$@" --cpu --distributed-backend gloo --distributed-no-spawn \
    --distributed-init-method "file://$meeting/file" --distributed-world-size "$workers" \
    --distributed-rank "$rank" &
  running="$running $!"
done
set +m
# The others would wait long for a worker that failed, so stop at the first failure. This polls,
# because macOS's bash 3.2 cannot wait for whichever job ends first.
while [[ $running ]]; do
  sleep 1
  left=
  for job in $running; do
    if kill -0 "$job" 2>/dev/null; then left="$left $job"; else wait "$job"; fi
  done
  running=$left
done
