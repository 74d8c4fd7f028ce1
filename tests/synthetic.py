"""Made-up records, tokens and networks."""

import json
import re
from functools import cache
from pathlib import Path

import torch
from torch.nn.utils.rnn import pad_sequence

from dialkpg.networks.building import build_network
from dialkpg.networks.config import Dropout, Shape
from dialkpg.readers import Row, parse_topics
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import BOS, EOS, PAD, Vocabulary

EXAMPLES = Path(__file__).parent.parent / "examples"
VOCABULARY = Vocabulary(30)
SESSION, UTTERANCE, SEEKER = map(VOCABULARY.marker, ("session", "utterance", "seeker"))
THEMES = [
    "bread butter cheese soup onion pepper salad noodle",
    "train ticket flight hotel airport station ferry luggage",
    "football tennis match goal coach referee stadium racket",
]


def write_records(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def topic(*dialogues, points=None):
    record = {"sessions": [{"dialogue": text} for text in dialogues], "points": points}
    return parse_topics([Row(record, "test")])[0]


@cache
def sentencepiece():
    return Tokenizer.train((EXAMPLES / "points" / "train.jsonl").read_text().split("\\n"), 400)


@cache
def bart_tokenizer():
    return Tokenizer.pretrained("facebook/bart-base")


def network(config_class, seed=0, positions=64, **options):
    """Every weight random and large, so that each part shows in the output."""
    torch.manual_seed(seed)
    shape = Shape(width=16, layers=2, heads=2, inner_width=24, positions=positions)
    result = build_network(config_class(VOCABULARY, shape, Dropout(), **options))
    for name, parameter in result.named_parameters():
        if "norm" not in name:
            torch.nn.init.normal_(parameter, std=0.3)
    return result.eval()


def session(*utterances):
    return [SESSION, *(t for words in utterances for t in (UTTERANCE, SEEKER, *words)), EOS]


def dialogue(*utterances):
    return [BOS, *(t for words in utterances for t in (UTTERANCE, *words)), EOS]


def padded(*sequences):
    return pad_sequence([torch.tensor(s) for s in sequences], batch_first=True, padding_value=PAD)


def targets(*sequences):
    """The decoder's input and its target."""
    return padded(*([EOS, *s] for s in sequences)), padded(*([*s, EOS] for s in sequences))


def write_tiny_bert(folder):
    """A random BERT, saved by Transformers, in which each theme's words lie close together."""
    import transformers
    from tokenizers.implementations import BertWordPieceTokenizer

    themed = " ".join(THEMES).split()
    text = (EXAMPLES / "summaries" / "train.jsonl").read_text().lower()
    words = sorted(set(re.findall("[a-z]+", text)) - set(themed))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *themed, *words]
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    BertWordPieceTokenizer(vocabulary).save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=64,
    )
    model = transformers.BertModel(config)
    for theme in THEMES:
        rows = [vocabulary[word] for word in theme.split()]
        model.embeddings.word_embeddings.weight.data[rows] += 0.05 * torch.randn(32)
    model.save_pretrained(folder)
    return folder


def write_tiny_bart(folder):
    import transformers

    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 128}
    stacks = {f"{stack}_{k}": v for stack in ("encoder", "decoder") for k, v in sizes.items()}
    config = transformers.BartConfig(d_model=64, **stacks)
    transformers.BartForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)
