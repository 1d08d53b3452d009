"""Loose round-robin: scan from the slot after the last issuer."""


def rank(warp):
    return not warp.follows_last
