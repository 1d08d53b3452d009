"""The compute unit in Amaranth."""
