"""The models that come with the package."""

from pathlib import Path

SHIPPED = ("points", "summary", "opendial")
# What a name meant in earlier releases. Users' adapters hold the name and a fingerprint.
EARLIER_MODELS = frozendict(points=("opendial",))


def model_path(name: str | Path) -> Path:
    """A shipped model's folder by its name. Any other text, such as `./points`, is a path."""
    if name not in SHIPPED:
        return Path(name)
    return shipped_folder(str(name))


def shipped_folder(name: str) -> Path:
    """Of any model that comes with the package, in a wheel or in a checkout."""
    package = Path(__file__).parents[1]
    in_a_wheel = package / "trained" / name
    return in_a_wheel if in_a_wheel.is_dir() else package.parent / "checkpoints" / name
