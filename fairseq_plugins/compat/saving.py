"""Checkpoints that a kill or a full disk cannot leave cut short.

fairseq renames a save's first file into place, but copies it straight over the others.
"""

from pathlib import Path

from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from dialkpg.files.writing import atomic_file


class _AtomicCopies(PathManager):
    @staticmethod
    def copy(source: str, target: str, overwrite: bool = False) -> bool:
        if not PathManager.supports_rename(target):
            return bool(PathManager.copy(source, target, overwrite))
        with atomic_file(Path(target)) as partial:
            return bool(PathManager.copy(source, str(partial), overwrite))


def copy_checkpoints_atomically() -> None:
    checkpoint_utils.PathManager = _AtomicCopies
