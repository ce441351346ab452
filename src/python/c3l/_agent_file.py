"""An agent's files, which hold the arrays that the library lists as "stored_agent"."""

import os
from collections.abc import Mapping
from pathlib import Path
from secrets import token_hex
from typing import IO, Any

import numpy as np

from ._arrays import Floats
from ._errors import InputError
from ._library import lib
from ._objects import Stored
from ._results import Array, Number, results_of

_FIELDS = results_of("stored_agent")
_RANKS = {field.name: len(field.axes.split()) for field in _FIELDS}
_HEADER = ("kind", "format_version")
_VERSION = 1  # C3L_AGENT_FORMAT_VERSION


def format_of(path: Path) -> str:
    if path.suffix.lower() not in (".c3l", ".npz", ".mat"):
        raise InputError("an agent's file must end in .c3l, .npz or .mat", "path")
    return path.suffix.lower()


def _arrays_of(agent: Stored, kind: int) -> dict[str, Floats]:
    """A steady agent has no vectors, and a number that was not recorded is left out. The header
    comes last, so that a .mat which is cut short lacks it.
    """
    arrays = {}
    for name, _, axes, doc in _FIELDS:
        if not axes and not np.isnan(number := Number(float, doc, name).fetch(agent)):
            arrays[name] = np.array(number)
        elif _RANKS[name] == 3 or (axes and kind != lib.C3L_AGENT_STEADY):
            arrays[name] = Array(np.float64, axes, doc, name).fetch(agent)
    header = float(kind), float(_VERSION)
    return arrays | dict(zip(_HEADER, map(np.array, header), strict=True))


def _write_to(file: IO[bytes], suffix: str, agent: Stored, kind: int) -> None:
    if suffix == ".c3l":
        file.write(agent.to_bytes())
        return
    arrays: dict[str, Any] = _arrays_of(agent, kind)
    if suffix == ".npz":
        del arrays["checksum"]  # a zip archive has its own
        np.savez(file, **arrays)
        return
    from scipy.io import savemat

    # MATLAB keeps a stack's items on its last axis.
    savemat(file, {k: np.moveaxis(v, 0, 2) if v.ndim == 3 else v for k, v in arrays.items()})


def write(path: Path, agent: Stored, kind: int) -> None:
    suffix, path = format_of(path), path.resolve()
    temporary = path.with_name(f".{token_hex(8)}{suffix}")
    try:
        with temporary.open("xb") as file:
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            _write_to(file, suffix, agent, kind)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _entries(path: Path) -> dict[str, Floats]:
    names = [*_RANKS, *_HEADER]
    is_mat = format_of(path) == ".mat"
    if is_mat:
        from scipy.io import loadmat
    with path.open("rb") as file:
        try:
            stored: Mapping[str, Any] = (
                loadmat(file, variable_names=names) if is_mat else np.load(file)
            )
            found = {name: np.asarray(stored[name]) for name in names if name in stored}
        except MemoryError:
            raise
        except Exception as error:  # each reader has many kinds
            raise InputError(f"the file is damaged or no agent ({error})") from None
    return {k: np.moveaxis(v, 2, 0) if is_mat and v.ndim == 3 else v for k, v in found.items()}


def read(path: Path, kinds: int) -> tuple[int, dict[str, Any]]:
    """The agent's kind, and the arguments of c3l_agent_create."""
    entries = _entries(path)
    for name in reversed([name for name, rank in _RANKS.items() if rank == 3] + [*_HEADER]):
        if name not in entries:
            raise InputError(f"{name} is missing, so the file is damaged or no agent")
        known = range(kinds) if name == "kind" else range(1, _VERSION + 1)
        if name in _HEADER and (value := entries[name].squeeze().tolist()) not in known:
            raise InputError(f"{name} is {value}, so the file is damaged or from a newer c3l")
    arrays = {k: v if _RANKS[k] == 3 else v.squeeze() for k, v in entries.items() if k in _RANKS}
    return int(entries["kind"].item()), arrays
