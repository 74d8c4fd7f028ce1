#!/usr/bin/env bash
# Run a paper's own settings with three seeds, beside plain BART. This needs a GPU, and hours.
#   scripts/paper.sh msam CORPUS RUNS
#   scripts/paper.sh {samsum,dialogsum} CORPUS_DIR RUNS
# CORPUS is the OUT of preprocess/opendial.sh or topicdial.sh. The batch sizes are for one worker.
# TIDSum's paper gives no number of epochs, so EPOCHS (5) is ours. The other variables are those of
# scripts/baselines.sh and summarizers.sh.
set -euo pipefail
source "$(dirname "$0")/common.sh"
need 3 "$@"
paper=$1 corpus=${2%/} runs=$3
export SEEDS=${SEEDS:-1 2 3} TRAIN GENERATE PREPROCESS COMPARE TOPICS

# updates FILE EPOCHS BATCH
updates() {
  python -c 'import sys; from dialkpg.readers import read_rows
file, epochs, batch = sys.argv[1], *map(int, sys.argv[2:])
print(epochs * -(-len(read_rows(file)) // batch))' "$@"
}
barts_own="--attention-dropout 0.1 --activation-dropout 0.1 --max-tokens 1000000"

case $paper in
msam)
  TRAIN="$barts_own --batch-size 16 --update-freq 4 --lr 3e-5 --warmup-updates 200 ${TRAIN-}"
  GENERATE="--min-len 100 --lenpen 1 --early-stop --repeat-points ${GENERATE-}"
  count=$(updates "$corpus/train.jsonl" "${EPOCHS:-50}" 64)
  exec "$root/scripts/baselines.sh" "$corpus" "$runs" "$count" bart separate printed
  ;;
samsum) files=("$corpus"/{train,val,test}.json) TOPICS=5 rate=1e-5 batch=2 ;;
dialogsum) files=("$corpus"/dialogsum.{train,dev,test}.jsonl) TOPICS=7 rate=3e-5 batch=4 ;;
*) echo "dialkpg: error: '$paper' is not msam, samsum or dialogsum" >&2 && exit 2 ;;
esac
PREPROCESS="--topic-dim 512 ${PREPROCESS-}" COMPARE="--rouge py-rouge ${COMPARE-}"
TRAIN="--arch tidsum_large $barts_own --batch-size $batch --lr $rate ${TRAIN-}"
count=$(updates "${files[0]}" "${EPOCHS:-5}" "$batch")
exec "$root/scripts/summarizers.sh" "${files[@]}" "$runs" "$count" bart printed no-prompt no-extractor
