"""The special unit: a narrow pipe for transcendental, cross-lane and rare operations."""

from warpsmith_hdl.vector.special.unit import SpecialUnit

__all__ = ["SpecialUnit"]
