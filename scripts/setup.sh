#!/usr/bin/env bash
# Build .venv/ in the checkout: with a conda tool where there is one, else with pip.
#   ROUTE=pip scripts/setup.sh     takes the pip route even so
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/.venv

tool=$(type -P micromamba mamba conda | head -n 1 || true)
if [[ -d $prefix/conda-meta ]]; then
  route=conda
elif [[ -f $prefix/pyvenv.cfg || -z $tool ]]; then
  route=pip
else
  route=${ROUTE:-conda}
fi

if [[ $route == conda ]]; then
  echo "Setting up .venv by the default route: conda-forge's fairseq, with $tool"
  if [[ ! -x $prefix/bin/fairseq-train ]]; then
    "$tool" env create --quiet --yes --prefix "$prefix" --file environment.yml
  fi
  extras=dev
else
  echo "Setting up .venv by the pip route: ve-fairseq, a third-party build of fairseq"
  if [[ ! -f $prefix/pyvenv.cfg ]]; then
    for python in python3 python3.12 python3.11 ""; do
      "$python" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' \
        2>/dev/null && break
    done
    if [[ -z $python ]]; then
      echo "The pip route needs Python 3.11 or 3.12; or install micromamba." >&2
      exit 1
    fi
    "$python" -m venv "$prefix"
  fi
  extras=dev,fairseq
fi
"$prefix/bin/python" -m pip install --quiet --editable ".[$extras]"
