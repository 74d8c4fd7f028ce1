"""Writing files so that a failure leaves nothing half-written and nothing lost."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from dialkpg.errors import InputError

_UNESCAPED_CONTROLS = re.compile(r"[\x7f-\x9f]")  # `json` leaves them, and terminals act on them


def json_line(record: Mapping[str, Any]) -> str:
    line = json.dumps(record, ensure_ascii=False)
    return _UNESCAPED_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def write_json_lines(path: Path, records: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json_line(record) + "\n" for record in records)


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: damaged ({error})") from None


def is_input(path: Path, source: str | Path) -> bool:
    """Whether `path` is the file that `source` reads, under any name. `-` is standard input."""
    with suppress(OSError):  # no such file, or a standard input that is none
        read = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        return os.path.samestat(read, path.stat())
    return False


def check_holds_no_input(folder: Path, sources: Iterable[str | Path]) -> None:
    """For a folder that is about to be replaced."""
    files = list(folder.iterdir()) if folder.is_dir() else []
    for source in sources:
        if any(is_input(file, source) for file in files):
            raise InputError(f"{folder}: holds the input {source}; choose a new folder")


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuses other processes that ask for `path` during the block. A kill frees it too."""
    marker = path.with_name(f".{path.name}.lock")
    try:
        lock = FileLock(marker).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path}: another run is writing it; give each run its own") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes no open file
                marker.unlink()  # while it is held: filelock rejects a lock on a deleted file


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` once the block has succeeded."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def replace_file(path: Path, text: str) -> None:
    with atomic_file(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def atomic_folder(path: Path, signature: str, own_names: str) -> Iterator[Path]:
    """A scratch folder that becomes `path` once the block has succeeded.

    An earlier output is replaced: a folder that holds the file `signature`, and only files whose
    names match `own_names`. Any other folder with files in it is refused.
    """
    target = path.resolve()
    if target.exists() and (names := sorted(entry.name for entry in target.iterdir())):
        foreign = [n for n in names if signature not in names or not re.fullmatch(own_names, n)]
        if foreign:
            raise InputError(f"{path}: holds other files ({foreign[0]}); choose a new folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        yield new
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(scratch)
