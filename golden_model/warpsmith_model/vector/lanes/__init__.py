"""The lanes: what each operation computes. The vector pipe adds their latency."""

from warpsmith_model.vector.lanes.lanes import Lanes, execute

__all__ = ["Lanes", "execute"]
