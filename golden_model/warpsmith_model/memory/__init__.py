"""Loads, stores and atomics: coalescer, LDS and L1."""
