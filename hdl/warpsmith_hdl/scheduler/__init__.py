"""Which warps may issue, and which do."""
