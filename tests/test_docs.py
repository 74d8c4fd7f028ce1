"""The docs' commands: those on the examples are run, on tiny models, and the rest are parsed."""

import re
import shlex
from pathlib import Path

import pytest

from dialkpg.cli import _parser
from tests.commands import ROOT, process, run

CARDS = [ROOT / "checkpoints" / name / "README.md" for name in ("", "points", "summary")]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *CARDS]
SMALL = {
    "fairseq-train": ["--arch", "msam_tiny", "--max-update", 2],
    "scripts/train.sh": ["--arch", "msam_tiny", "--max-update", 20, "--lr", 0.01],
    "fairseq-generate": ["--max-len-b", 5],
    "dialkpg-preprocess": ["--sentencepiece-size", 400],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        command, _, output = line.partition(" > ")
        if words := shlex.split(command, comments=True):
            yield words, output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("examples", "scripts"):
        Path(name).symlink_to(ROOT / name)
    for block in blocks(page, "sh"):
        is_on_the_examples = " examples/" in block and "preprocess/" not in block
        for (program, *args), output in commands(block):
            args = [ROOT / arg if arg == "fairseq_plugins" else arg for arg in args]
            if program == "dialkpg":
                _parser().parse_args(args)
            if "/" in program:
                assert (ROOT / program).is_file()
            if is_on_the_examples and program.startswith("scripts/"):
                process(program, *args, *SMALL[program], check=True)
            elif is_on_the_examples and program not in ("make", "export"):
                printed = run(program, *args, *SMALL.get(program, ()))
                Path(output or "printed").write_text(printed, encoding="utf-8")
    for block in blocks(page, "python"):
        exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
