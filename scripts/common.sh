# Sourced by the pipelines in scripts/ and preprocess/.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# The checkout's own environment, unless another one with dialkpg is active.
command -v dialkpg >/dev/null || PATH="$root/.venv/bin:$PATH"

# need N ARGS...: with fewer than N arguments, print the script's opening comment and stop.
need() {
  if (($# <= $1)) || [[ ${2-} == -h || ${2-} == --help ]]; then
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
    exit 2
  fi
}

# task_of DIR: the task that a binarized folder was made for.
task_of() {
  if [[ ! -f $1/manifest.json ]]; then
    echo "dialkpg: error: $1: not a binarized folder; dialkpg-preprocess writes one" >&2
    return 2
  fi
  python -c 'import json, sys; print(json.load(sys.stdin)["task"])' <"$1/manifest.json"
}

# run_once DATA RUN UPDATES TASK [fairseq-train flags...]: train, and generate RUN/$split.txt, unless
# an earlier call did. TRAIN and GENERATE hold more flags for the two commands.
split=${SPLIT:-test}
run_once() {
  local data=$1 run=$2 updates=$3 task=$4 model
  # shellcheck disable=SC2086
  if [[ ! -f $run/trained ]]; then
    "$root/scripts/train.sh" "$data" "$run" "$updates" --task "$task" "${@:5}" ${TRAIN-} >&2
    touch "$run/trained"
  fi
  model=$run/checkpoint_best.pt
  [[ -f $model ]] || model=$run/checkpoint_last.pt
  # shellcheck disable=SC2086
  [[ -f $run/$split.txt ]] ||
    "$root/scripts/generate.sh" "$data" "$model" "$split" "$run/$split.txt" --task "$task" ${GENERATE-}
}
