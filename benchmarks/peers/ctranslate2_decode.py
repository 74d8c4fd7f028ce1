"""CTranslate2 in int8: sorted batches and a worker to a core, or all cores on one input."""

import json
import os
import sys
from pathlib import Path

lazy import ctranslate2

from benchmarks.contest import Tokens, compete, read_job


def main() -> None:
    sys.modules.update(torch=None, transformers=None)  # only its converters need them
    job, cores = read_job(), len(os.sched_getaffinity(0))
    workers, search = 1 if job["one_at_a_time"] else cores, job["search"]
    translator = ctranslate2.Translator(
        job["ctranslate2"],
        compute_type="int8",
        inter_threads=workers,
        intra_threads=cores // workers,
    )
    pieces = json.loads(Path(job["ctranslate2"], "shared_vocabulary.json").read_bytes())
    ids = {piece: n for n, piece in enumerate(pieces)}

    def decode(sources: Tokens) -> Tokens:
        results = translator.translate_batch(
            [[pieces[token] for token in source] for source in sources],
            target_prefix=[["<s>"]] * len(sources),
            max_batch_size=min(16, -(-len(sources) // workers)),
            beam_size=search["beam"],
            length_penalty=search["lenpen"],
            no_repeat_ngram_size=search["no_repeat_ngram_size"],
            min_decoding_length=search["min_len"] + 1,
            max_decoding_length=search["max_len_b"] + 1,
        )
        return [[ids[piece] for piece in result.hypotheses[0]] for result in results]

    compete(job, decode)


if __name__ == "__main__":
    main()
