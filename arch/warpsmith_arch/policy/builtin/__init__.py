"""The policies that are known by name."""
