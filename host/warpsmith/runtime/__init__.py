"""From a compiled kernel and its arguments to a job for a back end, and from its counters to a `Run`."""
