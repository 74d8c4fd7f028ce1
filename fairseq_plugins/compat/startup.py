"""What the installed fairseq needs before the plugin can run in it."""

import argparse
import logging
from importlib import import_module
from importlib.util import find_spec

import torch

from dialkpg.cli.allocator import keep_freed_memory
from dialkpg.cli.messages import one_line_errors
from dialkpg.errors import InputError

with one_line_errors():
    if find_spec("fairseq") is None:
        raise InputError("fairseq is not installed: run dialkpg install-fairseq")

keep_freed_memory()

# fairseq logs a hint about tensorboardX as it loads, which would precede every error line.
logging.getLogger("fairseq.tasks.text_to_speech").setLevel(logging.WARNING)
import_module("fairseq")
for _client in ("httpx", "httpx2"):  # fairseq's log level would list each request of a download
    logging.getLogger(_client).setLevel(logging.WARNING)

# Checkpoints hold one such object, which torch's weights-only loading refuses unless told.
torch.serialization.add_safe_globals([argparse.Namespace])
