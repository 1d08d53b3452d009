"""The lanes. Every operation is a path through one fused multiply-adder; docs/lanes.md shows how."""

from warpsmith_hdl.vector.lanes.lane import Lane
from warpsmith_hdl.vector.lanes.lanes import Lanes

__all__ = ["Lane", "Lanes"]
