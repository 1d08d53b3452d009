from warpsmith.testing import lockstep_gpu

__all__ = ["lockstep_gpu"]
