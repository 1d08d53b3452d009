"""The ways to run a launch: on the model, on the RTL, or on both in lock-step."""
