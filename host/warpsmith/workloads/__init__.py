"""Workloads: kernels with their inputs, their launches and a NumPy reference."""

from warpsmith.workloads.workload import Outcome, Workload, WrongResult, built_in_workloads, load_workload

__all__ = ["Outcome", "Workload", "WrongResult", "built_in_workloads", "load_workload"]
