"""Random programs, and the checks that they must pass."""
