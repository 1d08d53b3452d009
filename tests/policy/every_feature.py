"""A policy of no merit that uses every feature and every operator."""

URGENCY = [2, 0, 3, 1]


def rank(warp):
    crowd = warp.barrier_arrivals * 3 - warp.age // 4
    if warp.is_last and warp.priority > 1:
        return -9, 0, 0
    turn = not warp.follows_last if warp.slot % 2 else warp.group & 1 ^ warp.priority >> 1 | warp.is_last
    return max(URGENCY[warp.next_pipe] - warp.priority, -1), turn, crowd


def hold(warp):
    return warp.outstanding_loads >= 12 or warp.age == 5
