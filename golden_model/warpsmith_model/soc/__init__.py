"""The whole compute unit: partitions, dispatcher, barriers, bus and counters."""
