import runpy
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.policy.traffic import Bench, members
from warpsmith_arch.config import Config

EVERY_FEATURE = Path(__file__).with_name("every_feature.py")
LAUNCH_ORDER = [2, 0, 3, 1]
ELIGIBLE = [{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 3}, {0, 1, 2, 3}, set(), {0, 2, 3}, {2, 3}, {0, 1, 2, 3}]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("lrr", [0, 1, 3, 0, None, 2, 3, 0]),
        ("gto", [2, 2, 0, 0, None, 0, 2, 2]),
        ("oldest", [2, 2, 0, 2, None, 2, 2, 2]),
        ("gty", [1, 1, 1, 1, None, 3, 3, 3]),
    ],
)
def test_issue_order_follows_the_rule(policy, expected):
    bench = Bench(policy, Config(warps=4))
    bench.launch(LAUNCH_ORDER)
    assert [bench.issue(eligible) for eligible in ELIGIBLE] == expected


def test_a_reused_slot_holds_the_youngest_warp():
    bench = Bench("oldest", Config(warps=4))
    bench.launch([0, 1, 2])
    bench.inputs.resident = 0b110
    bench.launch([0])
    assert [bench.issue({0, 1, 2}), bench.issue({0, 2})] == [1, 2]


def test_round_robin_wraps_at_the_last_of_64_slots():
    bench = Bench("lrr", Config(warps=64))
    bench.launch(range(64))
    assert [bench.issue({0, 62, 63}) for _ in range(4)] == [0, 62, 63, 0]


@pytest.mark.parametrize("warps", [4, 64])
def test_no_warp_waits_past_the_stated_bound(warps, tmp_path):
    policy = tmp_path / "unfair.py"
    policy.write_text("def rank(warp): return warp.age\ndef hold(warp): return warp.age > 1")
    bench = Bench(policy, Config(warps=warps, starvation_limit=16))
    bench.launch(range(warps))
    issues = [bench.issue(range(warps)) for _ in range(600)]
    for warp in range(warps):
        cycles = [-1, *(cycle for cycle, issued in enumerate(issues) if issued == warp), len(issues)]
        gaps = [later - earlier for earlier, later in pairwise(cycles)]
        assert max(gaps) <= 2 * max(8, warps + 1) + warps + 1
        assert warp == 0 or min(gaps[1:-1]) > 8


@pytest.mark.parametrize("config", [Config(warps=12, issue_ports=2), Config(warps=64)], ids=["12", "64"])
def test_the_traced_policy_agrees_with_plain_python(config):
    plain = SimpleNamespace(**runpy.run_path(str(EVERY_FEATURE)))
    bench = Bench(EVERY_FEATURE, config.changed(starvation_limit=4096))
    inputs, launches, features, last, contests = bench.inputs, [], {}, [64] * config.issue_ports, 0
    for _ in bench.random_cycles(seed=1, cycles=400):
        held = {warp for warp in features if plain.hold(SimpleNamespace(**features[warp]))}
        assert members(bench.outputs.throttled) == sorted(held)
        for port in range(config.issue_ports):
            ready = set(members(inputs.eligible[port])) - held
            live = {
                warp: {"is_last": warp == last[port], "follows_last": warp > last[port]} for warp in ready
            }
            order = sorted(
                (plain.rank(SimpleNamespace(**features[warp], **live[warp])), warp) for warp in ready
            )
            assert members(bench.outputs.grants[port]) == [warp for _, warp in order[:1]]
            last[port] = order[0][1] if order else last[port]
            contests += len(order) > 1
        launches = [warp for warp in launches if warp in members(inputs.resident)]
        waiting = [inputs.facts[warp].group for warp in members(inputs.at_barrier)]
        features = {
            warp: {name: int(inputs.facts[warp][name]) for name in inputs.facts.dtype.names}
            | {"slot": warp, "age": age, "barrier_arrivals": waiting.count(inputs.facts[warp].group)}
            for age, warp in enumerate(launches)
        }
        if inputs.warp_start.valid:
            launches.append(int(inputs.warp_start.warp))
    assert contests > 100
