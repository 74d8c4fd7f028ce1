"""`dialkpg score`."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dialkpg.cli import arguments, judging
from dialkpg.evaluation.examples import Evaluation
from dialkpg.files.markdown import markdown
from dialkpg.files.writing import atomic_folder, check_holds_no_input, json_line
from dialkpg.metrics.scores import shown
from dialkpg.metrics.variants import files2rouge_line


def _write_line_files(evaluation: Evaluation, out: Path) -> None:
    """An example with several references stands once for each."""
    references = evaluation.references.examples
    files = {"references.txt": [text for texts in references for text in texts]}
    for n, run in enumerate(evaluation.systems["hyp"], 1):
        pairs = zip(run, references, strict=True)
        files[f"outputs-{n}.txt"] = [tuple(text) for text, texts in pairs for _ in texts]
    with atomic_folder(out, "references.txt", r"(references|outputs-\d+)\.txt") as folder:
        for name, texts in files.items():
            lines = (files2rouge_line(text) + "\n" for text in texts)
            (folder / name).write_text("".join(lines), encoding="utf-8")


def _run(args: Namespace) -> None:
    if args.line_files:
        check_holds_no_input(args.line_files, [args.ref, *args.hyp, *args.against])
    evaluation = Evaluation.read(
        args.ref, {"hyp": args.hyp, "against": args.against}, args.encoding
    )
    scorer = judging.scorer(evaluation, args)
    scores = scorer("hyp")
    measures, details = scores.measures, dict[str, dict[str, Any]]()
    if args.intervals:
        details["intervals"] = {name: measure.interval() for name, measure in measures.items()}
    if args.against:
        other = scorer("against").measures
        details["differences"] = {name: measures[name].against(other[name]) for name in measures}
    if args.line_files:
        _write_line_files(evaluation, args.line_files)

    if args.json:
        if len(args.hyp) > 1:
            details["runs"] = {name: measure.by_run() for name, measure in measures.items()}
        if args.against:
            details["differences"] = {n: asdict(d) for n, d in details["differences"].items()}
        about = {"examples": scores.examples, "signature": scores.signature}
        print(json_line({**scores.values, **details, **about}))
    elif details:
        rows = [
            [n, shown(m), *(_cell(d[n]) for d in details.values())] for n, m in measures.items()
        ]
        print(markdown([["metric", "score", *details], *rows]))
        print(f"\n{scores.examples} examples; {scores.signature}")
    else:
        print(scores)


def _cell(detail: object) -> str:
    return judging.interval(detail) if isinstance(detail, tuple) else str(detail)


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(commands, "score", _run, "one system's scores on a test set")
    judging.add_references(parser)
    parser.add_argument(
        "--hyp",
        required=True,
        nargs="+",
        metavar="FILE",
        help="records, lines or a fairseq-generate log; several are seeds, and give their mean",
    )
    parser.add_argument(
        "--against",
        nargs="+",
        default=[],
        metavar="FILE",
        help="another system's outputs, for a paired bootstrap test",
    )
    parser.add_argument("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    judging.add_metrics(parser)
    parser.add_argument(
        "--line-files", type=Path, metavar="DIR", help="write files for the real files2rouge"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
