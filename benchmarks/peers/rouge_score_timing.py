"""Print the seconds that the `rouge-score` package takes over a file of text pairs."""

import json
import sys
import time

from rouge_score.rouge_scorer import RougeScorer

if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        job = json.load(file)
    scorer = RougeScorer(job["names"], use_stemmer=job["stem"])
    start = time.perf_counter()
    for reference, hypothesis in job["pairs"]:
        scorer.score(reference, hypothesis)
    print(time.perf_counter() - start)
