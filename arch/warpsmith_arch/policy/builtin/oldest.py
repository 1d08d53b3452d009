"""The warp that was launched first."""


def rank(warp):
    return warp.age
