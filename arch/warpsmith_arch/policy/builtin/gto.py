"""Greedy, then oldest: the last issuer while it can issue, else the warp that was launched first."""


def rank(warp):
    return not warp.is_last, warp.age
