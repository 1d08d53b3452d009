import pickle

import pytest

from warpsmith_arch.errors import Error
from warpsmith_arch.policy import load_policy

GTO = "# Même règle que gto\ndef rank(w):\n    return (not w.is_last), w.age\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_key_follows_the_rule_however_the_file_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "ma règle.PY"
    path.write_text(GTO, encoding=encoding, newline=newline)
    policy = load_policy(path)
    assert policy.name == "ma règle"
    assert policy.key == load_policy("GTO").key != load_policy("gty").key
    assert {pickle.loads(pickle.dumps(policy))} == {policy}


def test_an_edit_is_seen_at_once(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("def rank(w): return +w.age")
    before = load_policy(path)
    path.write_text("def rank(w): return -w.age")
    assert load_policy(path).key != before.key


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "defines no `rank"),
        ("def rank(w) return 1", r"mine.py:1: SyntaxError"),
        ("\nimport no_such_module", r"mine.py:2: ModuleNotFoundError"),
        ("raise SystemExit", "SystemExit"),
        ("def rank(): return 1", "TypeError"),
        ("def rank(w):\n  return w.agee", r"mine.py:2: a warp has no feature 'agee'.*slot, age"),
        ("def rank(w): return w.age / 2", "power of two with //"),
        ("def rank(w): return w.age * 0.5", "0.5 is a float"),
        ("def rank(w): return w.age % 3", "constant power of two"),
        ("def rank(w): return 8 // w.age", "constant power of two"),
        ("def rank(w): return 1 << w.age", "constant from 0 to 31"),
        ("def rank(w): return w.age ** 2", "write the product"),
        ("def rank(w): return ~w.is_last", "write `not x`"),
        ("def rank(w): return w.age * 10**9", "return a tuple"),
        ("def rank(w): return [w.age] * 10", "needs 60 bits"),
        ("def rank(w): return 'oldest'", "whole number or a truth value"),
        ("def rank(w):\n  if w.is_last: return 0", "returns nothing"),
        ("def rank(w): return (0, 1) if w.is_last else 2", "different lengths"),
        ("def rank(w): w.age = 1", "local variable"),
        ("def rank(w):\n  n = 0\n  while w.age ^ n: n += 1\n  return n", "in place of loops"),
        ("import itertools\nc = itertools.count()\ndef rank(w): return next(c)", "another result each time"),
        ("def rank(w): return 0\ndef hold(w): return w.is_last", "cannot read is_last"),
        ("def rank(w): return 0\ndef hold(w): return 1, 2", "one truth value"),
    ],
)
def test_what_cannot_become_hardware_is_refused_with_advice(tmp_path, text, message):
    path = tmp_path / "mine.py"
    path.write_text(text)
    with pytest.raises(Error, match=message):
        load_policy(path)


@pytest.mark.parametrize("name", ["fifo", "missing.py", "", None, "x" * 5000])
def test_an_unknown_policy_lists_the_known(name):
    with pytest.raises(Error, match="gto, gty, lrr, oldest"):
        load_policy(name)
