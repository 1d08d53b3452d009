"""Warp scheduling policies. Each is written once, as a short Python file, for both the model and the RTL."""

from warpsmith_arch.policy.definition import Policy, built_in_policies, load_policy
from warpsmith_arch.policy.expression import PolicyError

__all__ = ["Policy", "PolicyError", "built_in_policies", "load_policy"]
