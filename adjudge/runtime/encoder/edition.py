"""Which encoder, exactly: the one that a new compile gets, and the one that a saved program had."""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adjudge.runtime.bundles import bundled, bundled_encoder
from adjudge.runtime.encoder.fetching import ABOUT, Cache
from adjudge.runtime.encoder.reading import POOLS, prefix_of
from adjudge.runtime.errors import ModelError, ProgramError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Also for the programs that were saved before they recorded a revision.
_PINNED = {DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}


@dataclass(frozen=True)
class Edition:
    name: str
    """A Hugging Face repository or a folder."""
    sha256: str
    revision: str | None = None
    pooling: str | None = None
    """None is the first release's: the first token if its old flag is set, and else the mean."""
    prefix: str = ""
    changes: str = ""
    """Packed matrices to tune it with. They are no part of the hash."""
    has_inner: bool = False
    """Words get their vectors from an inner layer."""


def folder_name(edition: Edition) -> str:
    """In a bundle."""
    key = edition.sha256 + edition.changes + "inner" * edition.has_inner
    return f"encoder-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def current_edition(name: str) -> Edition:
    if (packed := bundled_encoder(name)) and bundled(folder_name(Edition(**packed))):
        return Edition(**packed)
    cache = Cache(name)
    try:
        folder = _first_to_hand(cache, _PINNED.get(name))
    except ModelError as error:
        if not (cache.first_release / ABOUT).exists():
            raise
        logging.getLogger("adjudge").warning(
            "using an older copy, whose revision and pooling are not known, since %s", error
        )
        folder = cache.first_release
    about = about_of(folder)
    pooling, prefix = about.get("pooling", first_pooling(about)), about.get("prefix", prefix_of(name, {}))
    if not POOLS.keys() >= set(pooling.split("+")):
        raise ModelError(f"the encoder {name} pools by {pooling!r}. Known modes are {', '.join(POOLS)}.")
    return Edition(
        name,
        _hash(about, pooling, prefix),
        about.get("revision"),
        pooling,
        prefix,
        has_inner=about.get("has_inner", False),
    )


def _first_to_hand(cache: Cache, revision: str | None) -> Path:
    """A mirror may hold only the main branch, and a repository's history can be rewritten."""
    for folder in (cache.folder(revision), cache.folder(None)):
        if (folder / ABOUT).exists():
            return folder
    if revision:
        with contextlib.suppress(ModelError):
            return cache.fetch(revision)
    return cache.fetch(None)


def find_edition(edition: Edition) -> Path:
    """The folder of converted files that have the edition's hash. It is fetched if none is on disk."""
    if packed := bundled(folder_name(edition)):
        return packed
    name, revision = edition.name, edition.revision or _PINNED.get(edition.name)
    if revision and not re.fullmatch("[0-9a-f]{40}", revision):
        raise ProgramError(f"the revision of the encoder {name} must be a commit's hash, not {revision!r}")
    cache, failure = Cache(name, edition.changes, as_first=edition.pooling is None), ""

    def hash_in(folder: Path) -> str:
        return _hash(about_of(folder), edition.pooling, edition.prefix)

    for folder in (cache.folder(revision), cache.folder(None), cache.first_release):
        is_able = not (edition.has_inner and folder == cache.first_release)
        if is_able and (folder / ABOUT).exists() and hash_in(folder) == edition.sha256:
            return folder
    try:
        folder = cache.fetch(revision)
    except ModelError as error:
        if revision is None:
            raise
        folder, failure = cache.fetch(None), f" ({error})"
    if (found := hash_in(folder)) != edition.sha256:
        raise ProgramError(
            f"the encoder {name} has changed: the program was compiled with "
            f"{edition.sha256[:12]}, and this one is {found[:12]}{failure}. Compile it again."
        )
    return folder


def about_of(folder: Path) -> Any:
    return json.loads((folder / ABOUT).read_bytes())


def first_pooling(about: Any) -> str:
    return "cls" if about["first_token"] else "mean"


def _hash(about: Any, pooling: str | None, prefix: str) -> str:
    """Other vectors get another hash, so an older release refuses a program that it would misread."""
    if pooling in (None, first_pooling(about)) and not prefix:
        return str(about["sha256"])
    return hashlib.sha256(repr((about["sha256"], pooling, prefix)).encode()).hexdigest()
