"""Plumbing to Verilator, Yosys and nextpnr. Everything built is cached by content."""
