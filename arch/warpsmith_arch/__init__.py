"""What the RTL and the model both obey: opcodes, configuration, policies and the trace record."""
