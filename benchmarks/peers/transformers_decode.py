"""Transformers' `generate` in bf16, on batches sorted by length."""

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSeq2SeqLM

from benchmarks.contest import Tokens, compete, read_job

BATCH_SIZE = 16


def main() -> None:
    job = read_job()
    model = AutoModelForSeq2SeqLM.from_pretrained(job["transformers"], dtype=torch.bfloat16)
    search = {"early_stopping": True, "length_penalty": job["search"]["lenpen"]}

    def decode(sources: Tokens) -> Tokens:
        order, found = sorted(range(len(sources)), key=lambda i: len(sources[i])), {}
        for start in range(0, len(order), BATCH_SIZE):
            batch = order[start : start + BATCH_SIZE]
            tokens = pad_sequence([torch.tensor(sources[i]) for i in batch], True, 1)
            outputs = model.generate(tokens, attention_mask=tokens != 1, **search)
            found.update(zip(batch, outputs.tolist(), strict=True))
        return [found[i] for i in range(len(sources))]

    compete(job, decode)


if __name__ == "__main__":
    main()
