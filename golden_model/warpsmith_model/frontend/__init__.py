"""From a warp's PC to decoded instructions in its buffer."""
