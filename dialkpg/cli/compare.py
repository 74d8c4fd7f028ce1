"""`dialkpg compare`."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

from dialkpg.cli import arguments, judging
from dialkpg.errors import InputError
from dialkpg.evaluation.examples import Evaluation
from dialkpg.files.markdown import markdown
from dialkpg.metrics.scores import Scores, shown
lazy from dialkpg.evaluation import subsets
lazy from dialkpg.evaluation.plot import check_format, plot
lazy from dialkpg.evaluation.subsets import Subsets


def _subsets(evaluation: Evaluation, args: Namespace) -> Subsets:
    """All examples, and each kind of input that there is."""
    if ("topics" in args.by) != bool(args.topic_model):
        raise InputError("--by topics and --topic-model DIR go together")
    found = {"all": list(range(len(evaluation.references.examples)))}
    for kind in args.by:
        topics = evaluation.require_inputs(f"--by {kind}")
        if kind == "length":
            found |= subsets.by_length(topics, evaluation.points)
        elif kind == "sessions":
            found |= subsets.by_sessions(topics)
        else:
            found |= subsets.by_latent_topics(topics, args.topic_model, args.precision)
    return {name: members for name, members in found.items() if members}


def _rows(
    systems: Mapping[str, Scores], members: list[int], headline: str, baseline: str
) -> Iterator[list[str]]:
    other = systems[baseline].measures[headline].subset(members)
    yield ["system", *systems[baseline].measures, f"{headline}, 95%", f"against {baseline}"]
    for name, scores in systems.items():
        measures = {n: measure.subset(members) for n, measure in scores.measures.items()}
        interval = judging.interval(measures[headline].interval())
        difference = "" if name == baseline else str(measures[headline].against(other))
        yield [name, *map(shown, measures.values()), interval, difference]


def _run(args: Namespace) -> None:
    if args.plot:
        if not find_spec("matplotlib"):
            raise InputError('--plot needs matplotlib: pip install ".[plot]"')
        check_format(args.plot)
    evaluation = judging.read_systems(args)
    if (baseline := args.baseline or next(iter(evaluation.systems))) not in evaluation.systems:
        raise InputError(f"--baseline {baseline}: not one of {', '.join(evaluation.systems)}")
    subsets, scorer = _subsets(evaluation, args), judging.scorer(evaluation, args)
    systems = {name: scorer(name) for name in evaluation.systems}
    headline = "rougeLsum" if evaluation.points else "rouge1"
    for subset, members in subsets.items():
        print(f"{subset}: {len(members)} examples\n")
        print(markdown(_rows(systems, members, headline, baseline)), end="\n\n")
    print(systems[baseline].signature)
    if args.plot:
        plot(args.plot, systems, subsets, [headline, "rouge2", "bleu"])


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_command(
        commands, "compare", _run, "a table of several systems' scores, by kind of input too"
    )
    judging.add_systems(parser)
    parser.add_argument(
        "--baseline", metavar="NAME", help="of the paired test (default: the first)"
    )
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        choices=("length", "sessions", "topics"),
        help="add tables for short and long, one or several sessions, or one or several topics",
    )
    parser.add_argument("--topic-model", type=Path, metavar="DIR", help="a binarized tidsum folder")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a .png, .svg or .pdf to write")
    judging.add_metrics(parser)
