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
