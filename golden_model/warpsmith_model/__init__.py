"""The cycle-exact golden model, compiled by Numba."""
