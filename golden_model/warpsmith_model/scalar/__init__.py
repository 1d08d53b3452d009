"""Scalar registers, and the scalar and branch unit."""
