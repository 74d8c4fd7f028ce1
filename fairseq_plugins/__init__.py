"""The fairseq plugin: pass this folder as `--user-dir`.

Everything registers here, since fairseq scans `tasks/` and `models/` only if it is the first
to import the package.
"""

from fairseq_plugins.compat import startup  # noqa: I001  (first: it checks that fairseq is there)
from fairseq_plugins.compat import adam
from fairseq_plugins import criterions, models, scorer, tasks

__all__ = ["adam", "criterions", "models", "scorer", "startup", "tasks"]
