"""The special unit: a narrow pipe for transcendental, cross-lane and rare operations."""

from warpsmith_model.vector.special.unit import SpecialUnit, tick

__all__ = ["SpecialUnit", "tick"]
