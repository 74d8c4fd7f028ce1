"""Which split a topic is in."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping

SPLITS = ("train", "valid", "test")
_LARGEST_HELD_OUT = 0.02  # of all topics; a larger family would skew a small split


def split_of(topic: str) -> str:
    """80 / 10 / 10 by a hash of the name, so that more data never moves a topic."""
    bucket = int(hashlib.sha256(topic.casefold().encode()).hexdigest(), 16) % 10
    return {8: "valid", 9: "test"}.get(bucket, "train")


def assign_splits(knowledge: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Topics that share any `knowledge` are a family, which goes where its first name goes."""
    parents = {topic: topic for topic in knowledge}

    def first(topic: str) -> str:
        while parents[topic] != topic:
            parents[topic] = parents[parents[topic]]
            topic = parents[topic]
        return topic

    postings: dict[str, str] = {}
    for topic, sentences in knowledge.items():
        for sentence in sentences:
            earlier, later = sorted([first(topic), first(postings.setdefault(sentence, topic))])
            parents[later] = earlier
    sizes = Counter(map(first, knowledge))
    largest = max(_LARGEST_HELD_OUT * len(knowledge), 2)
    return {t: "train" if sizes[first(t)] > largest else split_of(first(t)) for t in knowledge}
