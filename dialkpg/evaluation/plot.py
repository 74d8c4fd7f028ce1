"""Bar charts of systems' scores on subsets of a test set."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from dialkpg.errors import InputError
from dialkpg.evaluation.subsets import Subsets
from dialkpg.metrics.scores import Scores


def check_format(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")


def plot(path: Path, systems: Mapping[str, Scores], subsets: Subsets, names: Sequence[str]) -> None:
    """A panel for each metric, with 95% bootstrap intervals."""
    figure = Figure((4.5 * len(names), 4), layout="constrained")
    width, places = 0.8 / len(systems), np.arange(len(subsets))
    for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0], strict=True):
        bars = []
        for n, scores in enumerate(systems.values()):
            measures = [scores.measures[name].subset(members) for members in subsets.values()]
            bars.append(axes.bar(places + n * width, [m.value for m in measures], width))
            axes.vlines(places + n * width, *np.array([m.interval() for m in measures]).T, "black")
        labels = [f"{subset}\n({len(members)})" for subset, members in subsets.items()]
        axes.set_xticks(places + 0.4 - width / 2, labels, fontsize="small")
        axes.set_title(name)
    shown = [name.replace("$", r"\$") for name in systems]  # or it would be read as mathematics
    figure.legend(bars, shown, loc="outside lower center", ncols=min(len(systems), 6))
    figure.suptitle(next(iter(systems.values())).signature.split()[0], fontsize="x-small")
    figure.savefig(path)
