"""What a user of Transformers would write to summarize one transcript: `FOLDER FILE`."""

import sys
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1])
turns = "".join(f"<utterance> {line}" for line in Path(sys.argv[2]).read_text("utf-8").splitlines())
inputs = tokenizer(f"<s>{turns}</s>", add_special_tokens=False, return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs, early_stopping=True)[0], skip_special_tokens=True))
