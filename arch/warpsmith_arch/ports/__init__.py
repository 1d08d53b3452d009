"""The records that pass between blocks. The RTL has them as ports and the model as fields.

A block has one record of inputs and one of outputs. Its outputs depend on its registers alone, so the model
runs a cycle by copying outputs to inputs and calling each block's `tick(block, config)`, which is the clock
edge. A block that is all zeros is in its reset state.

Two rules say which bits of a record mean something, and so which are compared:

- In a record with a `valid` field, the other fields count only while it is set.
- In a record with `mask` and `values`, a value counts only while its bit of the mask is set.

`start` is high for one cycle at each launch, while the core is idle. It clears whatever could make one
kernel's timing depend on an earlier one: caches, round-robin pointers and counters.
"""
