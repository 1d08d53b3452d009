"""Steers round a fault in LLVM 22's StructurizeCFG pass, which gives wrong results on any AMD GPU.

Where three or more paths meet, the pass hoists a value that costs nothing to make, such as a cast, out of
one of them, and then hands it to the threads of the wrong path (llvm/llvm-project#183792). So each value
that may turn out to be free goes through a `select` that only instruction selection can see through.
"""

import re
from dataclasses import dataclass, field

_PHI = re.compile(r"  (%[\w.$-]+) = phi (?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*(.+?) \[ ")
_INCOMING = re.compile(r"\[ (%[\w.$-]+), %([\w.$-]+) \]")
_EDGE = re.compile(r", %([\w.$-]+) \]")
_ARITHMETIC = "add|sub|mul|and|or|xor|shl|lshr|ashr|fadd|fsub|fmul|icmp|fcmp|select"
_WARP_SIZE = "i32 @llvm.amdgcn.wavefrontsize()"


@dataclass
class _Block:
    lines: list[str] = field(default_factory=list)
    guards: dict[str, str] = field(default_factory=dict)  # The name under which each value leaves the block

    @property
    def jump(self) -> int | None:
        """Where its unconditional branch is. The pass hoists from no other kind of block."""
        return next((at for at, line in enumerate(self.lines) if line.startswith("  br label")), None)

    @property
    def only_merges(self) -> bool:
        """The code generator will fold such a block into the next, and their paths add up."""
        return all(
            _PHI.match(line) or line.startswith("  br label") for line in self.lines if line[:1] == " "
        )


def guard_merges(module: str, warp_size: int) -> str:
    """Takes optimized IR."""
    guarded = re.sub(
        r"^define .*?^}",
        lambda body: _guard_function(body[0], warp_size),
        module,
        flags=re.MULTILINE | re.DOTALL,
    )
    return guarded if f"declare {_WARP_SIZE}" in module else f"{guarded}\ndeclare {_WARP_SIZE}\n"


def _guard_function(function: str, warp_size: int) -> str:
    entry = block = _Block()
    blocks = {"": entry}
    for line in function.split("\n"):
        if label := re.match(r"([\w.$-]+):", line):
            block = blocks[label[1]] = _Block()
        block.lines.append(line)
    # Arithmetic on the elements of vectors may yet cancel to a cast, once the vectors are split.
    costly = "phi" if re.search(r"<\d+ x ", function) else f"phi|{_ARITHMETIC}"
    never_free = set(re.findall(rf"  (%[\w.$-]+) = (?:{costly}) ", function))

    def guard(value: str, label: str, kind: str) -> str:
        source = blocks.get(label, entry)  # The entry's number is not printed.
        if value in never_free or source.jump is None:
            return f"[ {value}, %{label} ]"
        if value not in source.guards:
            name = source.guards[value] = f"%guard.{label}.{len(source.guards)}"
            source.lines[source.jump : source.jump] = [
                f"  {name}.size = call {_WARP_SIZE}",
                f"  {name}.true = icmp eq i32 {name}.size, {warp_size}",
                f"  {name} = select i1 {name}.true, {kind} {value}, {kind} zeroinitializer",
            ]
        return f"[ {source.guards[value]}, %{label} ]"

    for block in _crowded(blocks):
        for at in range(len(block.lines)):
            if phi := _PHI.match(line := block.lines[at]):
                for value, label in _INCOMING.findall(line):
                    line = line.replace(f"[ {value}, %{label} ]", guard(value, label, phi[2]))
                block.lines[at] = line
    return "\n".join(line for block in blocks.values() for line in block.lines)


def _crowded(blocks: dict[str, _Block]) -> list[_Block]:
    """The blocks in which more than two paths meet, or will once the code generator has tidied up."""
    crowded = []
    for block in blocks.values():
        edges = next((_EDGE.findall(line) for line in block.lines if _PHI.match(line)), [])
        folded = [blocks[edge] for edge in edges if edge in blocks and blocks[edge].only_merges]
        folded = [source for source in folded if any(map(_PHI.match, source.lines))]
        if len(edges) > 2 or folded:
            crowded += [block, *folded]
    return list({id(block): block for block in crowded}.values())
