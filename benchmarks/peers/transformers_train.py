"""Fine-tune Transformers' BART on a job's batches, with the settings that suit a CPU best."""

import json
import math
import sys

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import BartForConditionalGeneration, get_linear_schedule_with_warmup

BOS, PAD, EOS, IGNORED = 0, 1, 2, -100


def padded(rows: list[list[int]], value: int) -> torch.Tensor:
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=value)


def loss_of(model: torch.nn.Module, batch: list[list[list[int]]]) -> torch.Tensor:
    device = next(model.parameters()).device
    source = padded([source for source, _ in batch], PAD).to(device)
    with torch.autocast(device.type, torch.bfloat16):
        return model(
            input_ids=source,
            attention_mask=source != PAD,
            decoder_input_ids=padded([[EOS, BOS, *t[:-1]] for _, t in batch], PAD).to(device),
            labels=padded([[IGNORED, *target] for _, target in batch], IGNORED).to(device),
            use_cache=False,
        ).loss


def main(folder: str, attention: str) -> None:
    with open(f"{folder}/job.json") as file:
        job = json.load(file)
    torch.manual_seed(1)
    rates = zip(("dropout", "attention_dropout", "activation_dropout"), job["dropout"], strict=True)
    model = BartForConditionalGeneration.from_pretrained(
        job["model"], attn_implementation=attention, **dict(rates)
    )
    table = torch.load(f"{folder}/table.pt")  # BART's embeddings, and the markers' rows
    model.resize_token_embeddings(len(table), mean_resizing=False).weight.data.copy_(table)
    model.to("cuda" if torch.cuda.is_available() else "cpu").train()
    optimizer = torch.optim.AdamW(model.parameters(), job["lr"], weight_decay=0.01, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, 0, sum(map(len, job["train"])))

    for epoch in job["train"]:
        print("Start iterating over samples")
        for batch in epoch:
            loss = loss_of(model, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            print("train_inner", loss.item())

    model.eval()
    sizes = [sum(len(target) for _, target in batch) for batch in job["valid"]]
    with torch.no_grad():
        total = sum(n * loss_of(model, b).item() for n, b in zip(sizes, job["valid"], strict=True))
    print(json.dumps({"valid_nll_loss": total / sum(sizes) / math.log(2)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
