"""Collects assembly text, and puts in the weakest `s_waitcnt` that makes each instruction safe."""

import re
from dataclasses import dataclass, replace

_REGISTER = re.compile(r"\b([sv])(?:(\d+)|\[(\d+):(\d+)\])")
_LARGEST_COUNT = 63


def registers_in(text: str) -> set[str]:
    return {
        f"{file}{number}"
        for file, only, first, last in _REGISTER.findall(text)
        for number in range(int(only or first), int(only or last) + 1)
    }


@dataclass(frozen=True, eq=False)
class _Access:
    counter: str
    loads: set[str]
    # Whether it finishes in order with the others of its counter.
    ordered: bool


class Listing:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._pending: list[_Access] = []
        self._labels = 0
        # What may be outstanding when each label is reached by a branch.
        self._arriving: dict[str, list[_Access]] = {}

    def emit(self, *texts: str) -> None:
        for text in texts:
            self._wait_for(registers_in(text))
            self.lines.append(f"    {text}")

    def access(self, text: str, counters: tuple[str, ...], has_result: bool, ordered: bool = True) -> None:
        """A memory instruction that counts in `vmcnt`, `lgkmcnt` or both. Its result is its first operand."""
        result, _, rest = text.partition(",") if has_result else ("", "", text)
        loads = registers_in(result)
        self._wait_for(registers_in(rest))
        # Loads that finish in order may overwrite each other's results.
        if not ordered or any(
            a.loads & loads and not (a.ordered and a.counter in counters) for a in self._pending
        ):
            self._wait_for(loads)
        self.lines.append(f"    {text}")
        self._pending += [_Access(counter, loads, ordered) for counter in counters]

    def wait_for_loads(self) -> None:
        if self._pending:
            self.lines.append("    s_waitcnt vmcnt(0) lgkmcnt(0)")
        self._pending = []

    def barrier(self) -> None:
        self.wait_for_loads()
        self.emit("s_waitcnt_vscnt null, 0", "s_barrier", "buffer_gl0_inv")

    def new_label(self) -> str:
        self._labels += 1
        return f".L{self._labels}"

    def branch(self, text: str, label: str) -> None:
        """`text` goes forward to `label`, or back to it if that has been placed."""
        if f"{label}:" in self.lines:
            self.wait_for_loads()
        self.emit(text)
        self._arriving.setdefault(label, []).extend(self._pending)

    def place(self, label: str) -> None:
        """Where paths meet, the number of later accesses is no longer known."""
        self.lines.append(f"{label}:")
        if arriving := self._arriving.pop(label, []):
            self._pending = [replace(access, ordered=False) for access in {*arriving, *self._pending}]

    def _wait_for(self, registers: set[str]) -> None:
        counts = []
        for counter in ("vmcnt", "lgkmcnt"):
            queue = [access for access in self._pending if access.counter == counter]
            needed = max((n + 1 for n, access in enumerate(queue) if access.loads & registers), default=0)
            if needed:
                later = len(queue) - needed if all(access.ordered for access in queue) else 0
                later = min(later, _LARGEST_COUNT - 1)
                self._pending = [a for a in self._pending if a not in queue[: len(queue) - later]]
                counts.append(f"{counter}({later})")
        if counts:
            self.lines.append("    s_waitcnt " + " ".join(counts))
