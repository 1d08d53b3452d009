"""Vector registers, the lanes and the special unit."""
