"""Each public corpus's own files, read as sessions.

Labels hold character offsets into this text, so it must never change: `splits.tsv` has a hash of
each conversation. A session's `topic` is the group by which it is held out.
"""

import csv
import gzip
import html
import io
import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from dialkpg.records import Session, Turn

Said = tuple[str, str]  # speaker, text

_SEEKERS = ("Customer", "Patient", "Relative")
_ARCHIVE = re.compile(r"https://web\.archive\.org/web/\d+/")  # the corpus added it to each link
_IRC_MESSAGE = re.compile(r"\[\d\d:\d\d\] +(?:<([^>]+)>|\* (\S+))(.*)")
_INTERVAL = re.compile(r'xmin = ([\d.]+)\s+xmax = [\d.]+\s+text = "(.*)"')


def _text(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def _json(path: Path) -> Any:
    return json.loads(_text(path))


def _json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in _text(path).split("\n") if line]


def _rows(path: Path) -> Iterable[dict[str, str]]:
    return csv.DictReader(io.StringIO(_text(path), newline=""))


def _archive(path: Path) -> dict[str, str]:
    with tarfile.open(path) as tar:
        files = {m.name: file.read() for m in tar if (file := tar.extractfile(m))}
    return {name: files[name].decode(errors="replace") for name in sorted(files)}


def _session(name: str, group: str, said: Iterable[Said], seeker: str | None = None) -> Session:
    def seeks(speaker: str) -> bool:
        return speaker.startswith(_SEEKERS) if seeker is None else speaker == seeker

    turns = (
        Turn(speaker, " ".join(text.split()), "seeker" if seeks(speaker) else "responder")
        for speaker, text in said
        if text.strip()
    )
    return Session(name, tuple(turns), group)


def _party(code: str) -> str:
    return "Customer" if code.lower() in ("user", "u", "customer") else "Agent"


def _words(said: Iterable[Said]) -> int:
    return sum(len(text.split()) for _, text in said)


def twitter(folder: Path) -> Iterator[Session]:
    for index, chat in enumerate(_json(folder / "ibm-twitter/dev.json.gz")):
        company = chat["dialogHeader"]["company"]
        customers: dict[str, str] = {}
        said = []
        for tweet in chat["dialogContent"]:
            handle = tweet.get("client") or tweet.get("client1") or company
            if company.lower().startswith(handle.lower()):  # or the brand's main account
                speaker = "Agent"
            else:
                new = f"Customer {len(customers) + 1}" if customers else "Customer"
                speaker = customers.setdefault(handle, new)
            said.append((speaker, tweet["message"]))
        said.append(("Agent", chat["agentURL"]["url_utterance"]))
        said = [(speaker, html.unescape(_ARCHIVE.sub("", text))) for speaker, text in said]
        yield _session(f"twitter:{index}", company, said)


def _threads(annotation: str) -> list[list[int]]:
    """The line numbers of each thread that starts within the annotated part of a log."""
    links = [sorted(map(int, row.split()[:2])) for row in annotation.splitlines() if row.strip()]
    threads: dict[int, frozenset[int]] = {}
    for link in links:
        joined = frozenset(link).union(*(threads.get(line, ()) for line in link))
        threads |= dict.fromkeys(joined, joined)
    annotated = {reply for _, reply in links}
    return sorted(sorted(thread) for thread in set(threads.values()) if thread <= annotated)


def ubuntu(folder: Path) -> Iterator[Session]:
    files = _archive(folder / "ubuntu-irc/data.tar.gz")
    for name, annotation in files.items():
        if not name.endswith(".annotation.txt"):
            continue
        path = Path(name.removesuffix(".annotation.txt"))
        lines = files[f"{path}.raw.txt"].split("\n")
        for thread in _threads(annotation):
            messages = filter(None, (_IRC_MESSAGE.match(lines[number]) for number in thread))
            said = [(m[1] or m[2], m[3] if m[1] else f"/me{m[3]}") for m in messages]
            said = [(speaker.strip(), text) for speaker, text in said if text.strip()]
            if 3 <= len(said) <= 40 and len(dict(said)) >= 2:
                group = f"{path.parent.name}/{path.name}"
                yield _session(f"ubuntu:{path.name}:{thread[0]}", group, said, said[0][0])


def doc2dial(folder: Path) -> Iterator[Session]:
    for chat in _json_lines(folder / "doc2dial/derived_sessions.jsonl.gz"):
        said = [(_party(turn["role"]), turn["utterance"]) for turn in chat["turns"]]
        title = re.sub(r"#\d+_0$", "", chat["doc_id"])
        yield _session(f"doc2dial:{chat['dial_id']}", title, said)


def flodial(folder: Path) -> Iterator[Session]:
    for key, chat in _json(folder / "flodial/dialogs/test_dialogs.json.gz").items():
        said = [(_party(turn["speaker"]), turn["utterance"]) for turn in chat["utterences"]]
        yield _session(f"flodial:{key}", chat["flowchart"], said)


def star(folder: Path) -> Iterator[Session]:
    """Dialogues of one task. What the wizard typed to search for a reply was never sent."""
    for chat in _json_lines(folder / "star/dialogues.jsonl.gz"):
        tasks = chat["Scenario"]["WizardCapabilities"]
        if len(tasks) == 1:
            sent = [e for e in chat["Events"] if e["Action"] in ("utter", "pick_suggestion")]
            said = [(_party(event["Agent"]), event["Text"]) for event in sent]
            yield _session(f"star:{chat['DialogueID']}", tasks[0]["Task"], said)


def taskmaster(folder: Path) -> Iterator[Session]:
    for chat in _json(folder / "taskmaster4/data.json.gz"):
        said = [(_party(turn["speaker"]), turn["text"]) for turn in chat["utterances"]]
        yield _session(f"taskmaster:{chat['conversation_id']}", chat["scenario"], said)


def abcd(folder: Path) -> Iterator[Session]:
    for chats in _json(folder / "abcd/abcd_sample.json.gz").values():
        for chat in chats:
            said = [(_party(who), text) for who, text in chat["original"] if who != "action"]
            yield _session(f"abcd:{chat['convo_id']}", chat["scenario"]["flow"], said)


def dstc10(folder: Path) -> Iterator[Session]:
    """The longest context of each dialogue, and its response where the corpus gives one."""
    logs = _json(folder / "dstc10-track2/val/logs.json.gz")
    labels = _json(folder / "dstc10-track2/val/labels.json")
    contexts = defaultdict(list)
    for index, log in enumerate(logs):
        contexts[log[0]["text"]].append(index)
    for indices in contexts.values():
        index = max(indices, key=lambda i: len(logs[i]))
        said = [(_party(turn["speaker"]), turn["text"]) for turn in logs[index]]
        said.append(("Agent", labels[index].get("response", "")))
        yield _session(f"dstc10:{index}", str(index), said)


def mtrag(folder: Path) -> Iterator[Session]:
    """The last exchanges of each conversation that fit in 500 words."""
    for task in _json_lines(folder / "mtrag/mtragun-human/generation_tasks/reference.jsonl.gz"):
        said = [(_party(turn["speaker"]), turn["text"]) for turn in task["input"] + task["targets"]]
        while _words(said) > 500:
            said = said[2:]
        yield _session(f"mtrag:{task['conversation_id']}", task["conversation_id"], said)


def sharc(folder: Path) -> Iterator[Session]:
    """Interviews that reach a verdict. The rule's own text is never said."""
    for case in _json(folder / "sharc/sharc_dev.json.gz"):
        if case["history"] and case["answer"] in ("Yes", "No"):
            said = [("Customer", f"{case['scenario']} {case['question']}")]
            for step in case["history"]:
                said.append(("Agent", step["follow_up_question"]))
                said.append(("Customer", step["follow_up_answer"]))
            said.append(("Agent", case["answer"]))
            yield _session(f"sharc:{case['utterance_id']}", case["source_url"], said)


def _clinic_speaker(label: str) -> str:
    """MTS-Dialog's labels, some of them misspelt."""
    second = " 2" if label.endswith("2") else ""
    if "family" in label:
        return f"Relative{second}"
    if "clini" in label:
        return "Clinician"
    return "Patient" if label == "Patient" else f"Doctor{second}"


def mts(folder: Path) -> Iterator[Session]:
    label = re.compile(r"^\s*((?:Doc|Patient|Gu?est_)\w*):", re.MULTILINE)
    for part, file in ("train", "TrainingSet.csv.gz"), ("dev", "ValidationSet.csv"):
        for row in _rows(folder / f"mts-dialog/Main-Dataset/MTS-Dialog-{file}"):
            pieces = label.split(row["dialogue"])
            said = zip(map(_clinic_speaker, pieces[1::2]), pieces[2::2], strict=True)
            yield _session(f"mts:{part}-{row['ID']}", f"{part}/{row['ID']}", said)


def aci(folder: Path) -> Iterator[Session]:
    names = {"doctor": "Doctor", "patient": "Patient", "patient_guest": "Relative"}
    for part, file in ("train", "train.csv.gz"), ("dev", "valid.csv"):
        for row in _rows(folder / "aci-bench" / file):
            pieces = re.split(rf"\[({'|'.join(names)})\]", row["dialogue"])
            said = zip((names[label] for label in pieces[1::2]), pieces[2::2], strict=True)
            yield _session(f"aci:{row['encounter_id']}", f"{part}/{row['encounter_id']}", said)


def primock(folder: Path) -> Iterator[Session]:
    """The two speakers' tracks, interleaved by time, without the transcribers' tags."""
    files = _archive(folder / "primock57/data.tar.gz")
    for visit in (Path(name).stem for name in files if name.endswith(".json")):
        intervals = sorted(
            (float(start), speaker, words)
            for speaker in ("Doctor", "Patient")
            for start, text in _INTERVAL.findall(
                files[f"transcripts/{visit}_{speaker.lower()}.TextGrid"]
            )
            if re.search(r"\w", words := re.sub(r"<[^>]*>", "", text))
        )
        runs = groupby(intervals, key=lambda interval: interval[1])
        said = [(speaker, " ".join(text for *_, text in run)) for speaker, run in runs]
        yield _session(f"primock:{visit}", visit, said)


def qmsum(folder: Path) -> Iterator[Session]:
    """Topic segments of 150 to 800 words. One team's four meetings are a group."""
    for name, text in _archive(folder / "qmsum/data.tar.gz").items():
        meeting, path = json.loads(text), Path(name)
        group = f"{'train' if path.parent.name == 'train' else 'dev'}/{path.stem[:-1]}"
        for index, topic in enumerate(meeting["topic_list"]):
            first, last = map(int, topic["relevant_text_span"][0])
            said = [
                (turn["speaker"], words)
                for turn in meeting["meeting_transcripts"][first : last + 1]
                if re.search(r"\w", words := re.sub(r"\{\w+\}", "", turn["content"]))
            ]
            if 150 <= _words(said) <= 800:
                yield _session(f"qmsum:{path.stem}:{index}", group, said)


LOADERS: dict[str, Callable[[Path], Iterator[Session]]] = {
    loader.__name__: loader
    for loader in (
        *(twitter, ubuntu, doc2dial, flodial, star, taskmaster, abcd),
        *(dstc10, mtrag, sharc, mts, aci, primock, qmsum),
    )
}


def corpus_of(session: Session) -> str:
    return session.id.partition(":")[0]
