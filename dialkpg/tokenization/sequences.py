"""Records as the token sequences that the networks read and write."""

from collections.abc import Sequence
from dataclasses import dataclass

from dialkpg.errors import InputError
from dialkpg.readers.transcripts import split_dialogue
from dialkpg.records import Role, Session, Topic, Turn
from dialkpg.tokenization.tokenizer import Tokenizer
from dialkpg.tokenization.vocabulary import BOS, EOS

MAX_TARGET_TOKENS = 1023  # BART's 1,024 positions, less the one that <s> takes


@dataclass(frozen=True)
class TopicSource:
    """A topic's tokens and, for each turn, its tokens' first index and character ranges."""

    tokens: list[int]
    turns: list[tuple[int, list[tuple[int, int]]]]


def topic_source(topic: Topic, tokenizer: Tokenizer) -> TopicSource:
    """`<session> <utterance> role words <utterance> ... </s>` for each session (MSAM eq. 2)."""
    marker = tokenizer.vocabulary.marker
    tokens: list[int] = []
    turns = []
    for session in topic.sessions:
        tokens.append(marker("session"))
        for turn in session.turns:
            ids, spans = tokenizer.encode_with_spans(turn.text)
            tokens += [marker("utterance"), marker(turn.role)]
            turns.append((len(tokens), spans))
            tokens += ids
        tokens.append(EOS)
    return TopicSource(tokens, turns)


def topic_from_tokens(
    tokenizer: Tokenizer, source: Sequence[int], target: Sequence[int] | None = None
) -> Topic:
    """The inverse of `topic_source` and `target`, less names and ids."""
    marker = tokenizer.vocabulary.marker
    roles: dict[int, Role] = {marker("seeker"): "seeker", marker("responder"): "responder"}
    sessions: list[list[tuple[Role, list[int]]]] = []
    for token in source:
        if token == marker("session"):
            sessions.append([])
        elif token in roles:
            sessions[-1].append((roles[token], []))
        elif sessions[-1]:
            sessions[-1][-1][1].append(token)
    turns = (tuple(Turn(role, tokenizer.decode(ids), role) for role, ids in s) for s in sessions)
    points = None if target is None else tuple(tokenizer.decode_parts(target, "point"))
    return Topic("", None, tuple(Session("", said) for said in turns), points)


def dialogue_source(session: Session, tokenizer: Tokenizer) -> list[int]:
    """`<s> <utterance> Name: words <utterance> ... </s>`."""
    tokens = [BOS]
    for turn in session.turns:
        line = f"{turn.speaker}: {turn.text}".strip() if turn.speaker else turn.text
        tokens += [tokenizer.vocabulary.marker("utterance"), *tokenizer.encode(line)]
    return [*tokens, EOS]


def spoken_text(source: Sequence[int], tokenizer: Tokenizer) -> str:
    """What a `dialogue_source` says, without the speakers: their names are not topics."""
    lines = tokenizer.decode_parts(source, "utterance")
    return "\n".join(text for line in lines for _, text in split_dialogue(line))


def target(parts: Sequence[str], tokenizer: Tokenizer) -> list[int]:
    """`words <point> words ... </s>`. A summary is a list of one part."""
    separator = tokenizer.vocabulary.marker("point")
    tokens = [token for part in parts for token in (separator, *tokenizer.encode(part))]
    return [*tokens[1:], EOS]


def reference(record: Topic | Session) -> Sequence[str] | None:
    """A topic's points, or a session's first summary as a list of one part."""
    return record.points if isinstance(record, Topic) else record.summaries[:1] or None


def reference_target(
    record: Topic | Session, tokenizer: Tokenizer, purpose: str = "the loss"
) -> list[int]:
    """The `target` of a record that must have a reference, for `purpose`."""
    if (parts := reference(record)) is None:
        field = "points" if isinstance(record, Topic) else "summary"
        raise InputError(f"{record.place}: no '{field}', which {purpose} needs")
    if len(tokens := target(parts, tokenizer)) > MAX_TARGET_TOKENS:
        raise InputError(
            f"{record.place}: the reference has {len(tokens) - 1:,} tokens, and BART "
            f"writes at most {MAX_TARGET_TOKENS - 1:,}; split the record"
        )
    return tokens
