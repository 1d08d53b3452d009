"""Bound by the special unit: Black-Scholes prices of call options, with division, log, exp and erfc."""

import math

import numpy as np

SIZES = {"options": 8192}
SMALL = {"options": 67}
RATE, VOLATILITY = 0.03125, 0.25


def inputs(size, rng):
    ranges = {"spots": (80, 120), "strikes": (80, 120), "years": (0.5, 5)}
    return {name: rng.uniform(*ends, size.options).astype(np.float32) for name, ends in ranges.items()}


def run(gpu, kernels, size, data):
    calls = np.full(size.options, np.nan, np.float32)
    kernels["price"].launch(
        calls, data.spots, data.strikes, data.years, RATE, VOLATILITY, global_size=size.options, local_size=64
    )
    return {"calls": calls}


def reference(size, data):
    spots, strikes, years = np.float64([data.spots, data.strikes, data.years])
    normal_distribution = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    spread = VOLATILITY * np.sqrt(years)
    upper = (np.log(spots / strikes) + RATE * years) / spread + spread / 2
    discounted = strikes * np.exp(-RATE * years)
    return {"calls": spots * normal_distribution(upper) - discounted * normal_distribution(upper - spread)}
