"""Warpsmith: run OpenCL and HIP kernels on a synthesizable GPU compute unit."""
