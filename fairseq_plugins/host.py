"""What the installed fairseq needs before the plugin can run in it."""

import argparse
import logging
import os
from importlib import import_module
from importlib.util import find_spec

import torch

from dialkpg.allocator import keep_freed_memory
from dialkpg.errors import InputError, one_line_errors

with one_line_errors():
    if find_spec("fairseq") is None:
        raise InputError(
            "fairseq is not installed: create the conda environment of environment.yml, or "
            'run pip install ".[fairseq]" on Python 3.11 or 3.12'
        )

keep_freed_memory()

# fairseq logs a hint about tensorboardX as it loads, which would precede every error line.
logging.getLogger("fairseq.tasks.text_to_speech").setLevel(logging.WARNING)
import_module("fairseq")
for _client in ("httpx", "httpx2"):  # fairseq's log level would list each request of a download
    logging.getLogger(_client).setLevel(logging.WARNING)

# Checkpoints hold one such object, which torch's weights-only loading refuses unless told.
torch.serialization.add_safe_globals([argparse.Namespace])

# Importing fairseq's main branch turns on debug output, unless logging was set up before it.
_root = logging.getLogger()
if _root.level == logging.DEBUG and [
    getattr(handler.formatter, "_fmt", None) for handler in _root.handlers
] == [logging.BASIC_FORMAT]:
    logging.basicConfig(
        format="%(asctime)s | %(levelname)s | %(name)s | %(message)s",
        datefmt="%Y-%m-%d %H:%M:%S",
        level=os.environ.get("LOGLEVEL", "INFO").upper(),
        force=True,
    )
