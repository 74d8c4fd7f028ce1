"""Stock `fairseq-train`, with its `bart_base` started from the job's weights."""

import json
import sys

import torch
from fairseq.models.bart import BARTModel
from fairseq_cli.train import cli_main
from transformers import BartModel


def main(folder: str) -> None:
    with open(f"{folder}/job.json") as file:
        weights = BartModel.from_pretrained(json.load(file)["model"]).state_dict()
    table = torch.load(f"{folder}/table.pt")
    weights |= {f"{half}.embed_tokens.weight": table for half in ("encoder", "decoder")}
    del weights["shared.weight"], table
    build = BARTModel.build_model

    def build_pretrained(*args: object) -> torch.nn.Module:
        model = build(*args)
        for name, parameter in model.named_parameters():
            parameter.data.copy_(weights[name])
        weights.clear()
        return model

    BARTModel.build_model = build_pretrained
    cli_main()


if __name__ == "__main__":
    main(sys.argv.pop(1))
