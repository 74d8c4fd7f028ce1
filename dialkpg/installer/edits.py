"""The edits that let fairseq 0.12.2 build and run on current Python, torch and hydra."""

import re
from dataclasses import dataclass
from pathlib import Path

from dialkpg.errors import InputError


@dataclass(frozen=True)
class Edit:
    """Replaces a regular expression that must match exactly `count` times in `file`."""

    file: str
    pattern: str
    replacement: str
    count: int = 1

    def apply(self, source: Path, reason: str) -> None:
        path = source / self.file
        text, found = re.subn(self.pattern, self.replacement, path.read_text("utf-8"), flags=re.M)
        if found != self.count:
            raise InputError(
                f"fairseq's {self.file}: an edit ({reason}) matches {found} places, "
                f"not {self.count}; nothing was installed"
            )
        path.write_text(text, "utf-8")


_CONFIGS, _UTILS = "fairseq/dataclass/configs.py", "fairseq/dataclass/utils.py"
_INITIALIZE = "fairseq/dataclass/initialize.py"
_TRANSFORMER = "fairseq/models/transformer/transformer_config.py"
_INSTANCE, _FACTORY = r"^(    \w+: \w+ = )(\w+Config)\(\)$", r"\1field(default_factory=\2)"
_VERSION_BASE = 'version_base="1.3", config_path='

EDITS: frozendict[str, tuple[Edit, ...]] = frozendict(
    {
        "the build needs NumPy's headers": (
            Edit("pyproject.toml", r'"cython"\]', '"cython", "numpy"]'),
        ),
        "hydra 1.0 does not run on this Python, and no text model needs torchaudio": (
            Edit("setup.py", r'"hydra-core>.*"', '"hydra-core>=1.3.8,<1.4"'),
            Edit("setup.py", r'"omegaconf<.*"', '"omegaconf>=2.3.1,<2.4"'),  # hydra's own cap
            Edit("setup.py", r'^ *"torchaudio.*\n', ""),
        ),
        "pip should show that this build is edited": (
            Edit("fairseq/version.txt", r"^0\.12\.2$", "0.12.2+dialkpg"),
        ),
        "dataclasses has no _MISSING_TYPE": (
            Edit(_CONFIGS, r"import _MISSING_TYPE,", "import MISSING as NO_FACTORY,"),
            Edit(_CONFIGS, r"not isinstance\((\S+), _MISSING_TYPE\)", r"\1 is not NO_FACTORY"),
            Edit(_UTILS, r"import _MISSING_TYPE, ", "import "),
            Edit(_UTILS, r"not isinstance\((\S+), _MISSING_TYPE\)", r"\1 is not MISSING"),
        ),
        "dataclasses refuses a mutable default": (
            Edit(_CONFIGS, _INSTANCE, _FACTORY, count=11),
            Edit(_TRANSFORMER, _INSTANCE, _FACTORY, count=2),
            Edit(_TRANSFORMER, r"default=(\w+Config)\(\)", r"default_factory=\1"),
            Edit(_INITIALIZE, r"v = .*\[k\]\.default$", "v = getattr(FairseqConfig(), k)"),
        ),
        "Optional[X] prints as X | None": (
            Edit(_UTILS, r'startswith\("typing\.Optional"\)', 'endswith(" | None")'),
        ),
        "torch has no jit.script": (
            Edit("fairseq/models/model_utils.py", r"^@torch\.jit\.script\n", "", count=5),
        ),
        "torch warns of pinned memory where there is no GPU": (
            Edit(
                "fairseq/data/iterators.py", "(?<=pin_memory=)True", "torch.cuda.is_available()", 2
            ),
        ),
        "hydra has deprecated these forms": (
            Edit(_UTILS, r"from hydra\.experimental import", "from hydra import"),
            Edit(_UTILS, r"(?<=initialize\()config_path=", _VERSION_BASE),
            Edit(
                _UTILS,
                r"^( +)(composed_cfg = .*), strict=False\)",
                r"\1\2)\n\1OmegaConf.set_struct(composed_cfg, False)",
            ),
            Edit("fairseq_cli/hydra_train.py", r"(?<=hydra\.main\()config_path=", _VERSION_BASE),
            Edit("fairseq/config/config.yaml", r"^# @package _group_\n", ""),
        ),
        "fairseq matches config files to its schema by name, which hydra warns of and 1.4 drops": (
            Edit(
                _INITIALIZE,
                r"^import logging$",
                "import logging\nimport warnings\n\n"
                'warnings.filterwarnings("ignore", "(?s).*against ConfigStore schema")',
            ),
        ),
    }
)


def apply_edits(source: Path) -> None:
    """Edit the unpacked release in `source`."""
    for reason, edits in EDITS.items():
        for edit in edits:
            edit.apply(source, reason)
