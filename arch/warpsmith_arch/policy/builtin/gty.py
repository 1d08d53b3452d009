"""Greedy, then youngest: the last issuer while it can issue, else the warp that was launched last."""


def rank(warp):
    return not warp.is_last, -warp.age
