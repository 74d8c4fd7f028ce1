"""The two models that come with the package."""

from pathlib import Path

BY_COMMAND = {"points": "points", "summarize": "summary"}


def located(name: str | Path) -> Path:
    """A shipped model's folder by its name. Any other text, such as `./points`, is a path."""
    if name not in BY_COMMAND.values():
        return Path(name)
    package = Path(__file__).parent
    in_a_wheel = package / "trained" / name
    return in_a_wheel if in_a_wheel.is_dir() else package.parent / "checkpoints" / name
