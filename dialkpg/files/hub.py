"""Files of a pretrained model, from a local folder or the Hugging Face hub."""

import json
import logging
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

lazy from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

from dialkpg.errors import InputError

logger = logging.getLogger(__name__)

BART_BASE = "facebook/bart-base"
BART_LARGE = "facebook/bart-large"
BART_LARGE_CNN = "facebook/bart-large-cnn"
BERT_BASE = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
NLI_MINILM = "cross-encoder/nli-MiniLM2-L6-H768"
T5_BASE = "google-t5/t5-base"

# Stored adapters name their base without a revision, so a commit here is part of their format.
REVISIONS = frozendict(
    {
        BART_BASE: "aadd2ab0ae0c8268c7c9693540e9904811f36177",
        BART_LARGE: "cb48c1365bd826bd521f650dc2e0940aee54720c",
        BART_LARGE_CNN: "37f520fa929c961707657b28798b30c003dd100b",
        BERT_BASE: "86b5e0934494bd15c9632b12f734a8a67f723594",
        MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        NLI_MINILM: "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
        T5_BASE: "a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1",
        "allenai/led-base-16384": "38335783885b338d93791936c54bb4be46bebed9",
    }
)

# Pinned models that could not be downloaded, so that this process does not try for each file
_unreachable: set[str] = set()


class MissingFileError(InputError):
    """The model has no such file."""


class UnreachableError(InputError):
    """The file is not cached, and the hub did not say whether the model has it."""


def repo_and_revision(model: str) -> tuple[str, str | None]:
    """`name@revision`, or else the name with its pinned commit. A folder has no revision."""
    if Path(model).is_dir():
        return model, None
    repo, _, revision = model.partition("@")
    return repo, revision or REVISIONS.get(repo)


def damaged(path: Path, cause: object) -> InputError:
    """The hub's cache holds links, and deleting only the link would bring the same bytes back."""
    remedy = "fetch or make it again"
    if path.is_relative_to(constants.HF_HUB_CACHE):
        remedy = f"delete {path.resolve()}, and it is downloaded again"
    return InputError(f"{path}: damaged ({cause}); {remedy}")


@cache
def _announce(model: str) -> None:
    logger.warning("downloading %s from Hugging Face, once; none of your text is sent", model)
    # The hub would list each failed attempt.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def _first_sentence(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0] or type(error).__name__


def download_error(model: str, name: str, error: Exception) -> InputError:
    """The cause and the remedy, for whatever the hub's client raised."""
    match error:
        case errors.GatedRepoError():
            return InputError(
                f"{model}: is gated; accept its terms on its Hugging Face page, and then "
                "run 'hf auth login' or set HF_TOKEN"
            )
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return InputError(
                f"{model}: not a local folder, nor a public model on the Hugging Face hub; "
                "check the name, or for a private model run 'hf auth login'"
            )
        case errors.RevisionNotFoundError():
            return InputError(
                f"{model}: the hub has no revision {repo_and_revision(model)[1]}; "
                "name a branch, tag or full commit hash after '@'"
            )
        case errors.RemoteEntryNotFoundError():
            return MissingFileError(f"{model}: the model has no {name}")
        case errors.LocalEntryNotFoundError() | errors.HfHubHTTPError():
            return UnreachableError(
                f"{model}: not a local folder, and the Hugging Face hub gave no {name} "
                f"({_first_sentence(error.__cause__ or error)}); "
                "check the name, connect once, or name a folder that holds the model"
            )
        case OSError(errno=int()) if not isinstance(error, ConnectionError | TimeoutError):
            return InputError(
                f"{model}: cannot be stored in {constants.HF_HUB_CACHE} ({error.strerror}); "
                "set HF_HUB_CACHE to a writable folder with room"
            )
    return InputError(
        f"{model}: the download of {name} broke off ({_first_sentence(error)}); run again"
    )


def _cached(repo: str, revision: str | None, names: tuple[str, ...]) -> Path | None:
    found = (try_to_load_from_cache(repo, name, revision=revision) for name in names)
    return next((Path(path) for path in found if isinstance(path, str)), None)


def _download(model: str, names: tuple[str, ...]) -> Path:
    repo, revision = repo_and_revision(model)
    failures: list[InputError] = []
    for name in names:
        try:
            if try_to_load_from_cache(repo, name, revision=revision) is not None:
                continue  # the cache knows that there is no such file
            _announce(model)
            return Path(hf_hub_download(repo, name, revision=revision))
        except Exception as error:  # its HTTP and Xet clients each raise kinds of their own
            failures.append(download_error(model, name, error))
            # A mirror's "not found" can look like no answer, so the next name gets its turn.
            if not isinstance(failures[-1], MissingFileError | UnreachableError):
                raise failures[-1] from error
            if _is_cut_off(error):
                break
    unreachable = (failure for failure in failures if isinstance(failure, UnreachableError))
    raise next(unreachable, MissingFileError(f"{model}: the model has no {names[0]}"))


def _is_cut_off(error: Exception) -> bool:
    """Whether no server answered at all."""
    answers = errors.HfHubHTTPError | errors.FileMetadataError
    return not isinstance(error, answers) and not isinstance(error.__cause__, answers)


def _hub_file(model: str, names: tuple[str, ...]) -> Path:
    repo, revision = repo_and_revision(model)
    # Release 0.1.0 cached a model's main branch, which may have been another commit than the pin.
    unpinned = None
    with suppress(errors.HFValidationError):
        if path := _cached(repo, revision, names):
            return path
        unpinned = _cached(repo, None, names) if model in REVISIONS else None
    if unpinned and model in _unreachable:
        return unpinned
    try:
        return _download(model, names)
    except UnreachableError:
        if not unpinned:
            raise
    logger.warning("%s: cannot download its pinned revision, so the cached one is used", model)
    _unreachable.add(model)
    return unpinned


def _folder_file(model: str, names: tuple[str, ...]) -> Path:
    for path in (Path(model) / name for name in names):
        if path.is_file():
            return path
    raise MissingFileError(f"{model}: the folder has no {names[0]}")


def _parse(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise damaged(path, error) from None


def _find(model: str, names: tuple[str, ...]) -> Path:
    return (_folder_file if Path(model).is_dir() else _hub_file)(model, names)


def model_file(model: str, *names: str) -> Path:
    """The first of these files that `model` has. The hub is asked only if none is cached.

    A JSON file must hold an object, so that one that was cut short fails here, under its name.
    """
    path = _find(model, names)
    if path.suffix == ".json" and not isinstance(_parse(path), dict):
        raise damaged(path, "not a JSON object")
    return path


def model_json[Kind: (dict[str, Any], list[Any])](model: str, name: str, kind: type[Kind]) -> Kind:
    """The content of one of a model's JSON files."""
    if not isinstance(content := _parse(path := _find(model, (name,))), kind):
        raise damaged(path, f"not a JSON {'object' if kind is dict else 'array'}")
    return content
