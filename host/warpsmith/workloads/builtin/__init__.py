"""The workloads that are known by name."""
