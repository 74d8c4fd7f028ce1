"""Writing files so that a failure leaves nothing half-written and nothing lost."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dialkpg.errors import InputError


def json_line(record: Mapping[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False)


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
