"""Loads a policy from its file."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from warpsmith_arch.cache import content_key
from warpsmith_arch.policy.expression import (
    MAX_TERMS,
    Expression,
    PolicyError,
    constant,
    features_read,
    in_order,
)
from warpsmith_arch.policy.features import LIVE, Feature, Place
from warpsmith_arch.policy.tracing import trace
from warpsmith_arch.user_file import describe_failure, run_python_file

MAX_RANK_BITS = 56
_BUILT_IN = Path(__file__).with_name("builtin")


@dataclass(frozen=True)
class Policy:
    name: str
    # Compared as a tuple. The lowest issues, and of equal ones that in the lowest slot.
    rank: tuple[Expression, ...]
    # Not zero for a warp that may not issue.
    hold: Expression
    # What to pass to `load_policy` to get it again.
    source: str

    @cached_property
    def key(self) -> str:
        """Changes with the rule, but not with its file's name, comments or layout."""
        return content_key(repr((self.rank, self.hold)))

    @property
    def features(self) -> frozenset[Feature]:
        return features_read([*self.rank, self.hold])

    def rank_at(self, place: Place) -> tuple[Expression, ...]:
        """The rank without the live features, which the place settles."""
        live = {Feature.IS_LAST: place == Place.LAST, Feature.FOLLOWS_LAST: place == Place.AFTER}
        return tuple(expression.given(live) for expression in self.rank)


def built_in_policies() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("[!_]*.py"))


def load_policy(name_or_path: "str | os.PathLike[str] | Policy") -> Policy:
    if isinstance(name_or_path, Policy):
        return name_or_path
    text = str(name_or_path)
    if text.lower() in built_in_policies():
        path, source = _BUILT_IN / f"{text.lower()}.py", text.lower()
    elif os.path.isfile(path := Path(text).expanduser()):  # noqa: PTH113 (it also survives an overlong name)
        source = str(path.absolute())
    else:
        choices = ", ".join(built_in_policies())
        raise PolicyError(f"there is no policy {text!r}; give one of {choices}, or the path of a Python file")
    names = vars(run_python_file(path))
    if "rank" not in names:
        raise PolicyError(
            f"{path} defines no `rank(warp)`; add one, such as `def rank(warp): return warp.age`"
        )
    rank = _traced(path, "rank", names["rank"])
    hold = _traced(path, "hold", names["hold"]) if "hold" in names else (constant(0),)
    _check(path, rank, hold)
    return Policy(path.stem, rank, hold[0], source)


def _traced(path: Path, name: str, function: Any) -> tuple[Expression, ...]:
    try:
        return trace(function)
    except Exception as error:
        raise PolicyError(
            f"`{name}(warp)` cannot become hardware: {describe_failure(path, error)}"
        ) from error


def _check(path: Path, rank: tuple[Expression, ...], hold: tuple[Expression, ...]) -> None:
    if len(hold) != 1:
        raise PolicyError(f"{path}: `hold(warp)` must return one truth value, not a tuple")
    if features_read(hold) & LIVE:
        raise PolicyError(
            f"{path}: `hold(warp)` cannot read is_last or follows_last, which come too late in the cycle; "
            "use them in `rank(warp)`"
        )
    if (bits := sum(expression.span_bits for expression in rank)) > MAX_RANK_BITS:
        raise PolicyError(f"{path}: the rank needs {bits} bits and may have {MAX_RANK_BITS}; return less")
    if len(in_order([*rank, *hold])) > MAX_TERMS:
        raise PolicyError(f"{path}: the policy has more than {MAX_TERMS} terms; write a shorter one")
