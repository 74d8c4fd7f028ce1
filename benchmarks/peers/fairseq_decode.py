"""Stock fairseq's `bart_base` and generator, in fp32, on batches sorted by length."""

from argparse import Namespace

import torch
from fairseq.data import Dictionary
from fairseq.models.bart import BARTModel, bart_base_architecture
from fairseq.sequence_generator import SequenceGenerator
from safetensors.torch import load_file
from torch.nn.utils.rnn import pad_sequence

from benchmarks.contest import Tokens, compete, read_job

BATCH_SIZE = 16


def build(folder: str) -> tuple[BARTModel, Dictionary]:
    theirs = load_file(f"{folder}/model.safetensors")
    weights = {name.removeprefix("model."): weight for name, weight in theirs.items()}
    table, dictionary = weights["shared.weight"], Dictionary()
    for n in range(len(dictionary), len(table)):
        dictionary.add_symbol(str(n))
    bart_base_architecture(args := Namespace())
    model = BARTModel.build_model(
        args, Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
    )
    for name, parameter in model.named_parameters():
        parameter.data = table if "embed_tokens" in name else weights[name]
    return model.eval(), dictionary


def main() -> None:
    job = read_job()
    (model, dictionary), search = build(job["transformers"]), job["search"]
    generator = SequenceGenerator(
        [model],
        dictionary,
        beam_size=search["beam"],
        len_penalty=search["lenpen"],
        max_len_b=search["max_len_b"],
        no_repeat_ngram_size=search["no_repeat_ngram_size"],
    )

    def decode(sources: Tokens) -> Tokens:
        order, found = sorted(range(len(sources)), key=lambda i: len(sources[i])), {}
        for start in range(0, len(order), BATCH_SIZE):
            batch = order[start : start + BATCH_SIZE]
            tokens = pad_sequence([torch.tensor(sources[i]) for i in batch], True, 1)
            sample = {"net_input": {"src_tokens": tokens, "src_lengths": (tokens != 1).sum(1)}}
            results = generator.generate([model], sample, prefix_tokens=tokens[:, :1])
            found.update(zip(batch, (best["tokens"].tolist() for best, *_ in results), strict=True))
        return [found[i] for i in range(len(sources))]

    compete(job, decode)


if __name__ == "__main__":
    main()
