"""Rewrites the habits of Yosys's Verilog that linters and simulators take badly."""

import re

_MODULE = re.compile(r"^module .*?^endmodule\n", re.MULTILINE | re.DOTALL)
_ZEROED_MEMORY = re.compile(
    r"^  initial begin\n(?:    (\\\S+ |\w+)\[(\d+)\] = \d+'[dh]0+;\n)+  end\n", re.MULTILINE
)
_CONSTANT_BLOCK = re.compile(r"^  always @\*\n    (.* = \d+'[dh][0-9a-f]+;)\n", re.MULTILINE)
_EMPTY_WIRE = re.compile(r"^  wire \[-1:0\] (\\\S+ |\w+);\n", re.MULTILINE)
# Yosys reads this register in its combinational blocks, so that each runs once at time zero.
_START_TRIGGER = re.compile(r"^  reg (\\\$auto\$verilog_backend\S+ ) = 0;", re.MULTILINE)


def tidy(verilog: str) -> str:
    return _complete_cases(_MODULE.sub(lambda module: _tidy_module(module[0]), verilog))


def _tidy_module(module: str) -> str:
    module = _ZEROED_MEMORY.sub(_zeroing_loop, module)
    module = _EMPTY_WIRE.sub(lambda wire: wire[0] if _is_used(wire[1], module) else "", module)
    if trigger := _START_TRIGGER.search(module):
        # A block that reads nothing never runs, so its bits would stay unknown in a four-state simulator.
        start = f"  always @* begin\n    if ({trigger[1]}) begin end\n"
        module = _CONSTANT_BLOCK.sub(lambda block: f"{start}    {block[1]}\n  end\n", module)
    return module


def _is_used(wire: str, module: str) -> bool:
    return len(re.findall(rf"[ ({{]{re.escape(wire)}(?!\w)", module)) > 1


def _zeroing_loop(block: re.Match[str]) -> str:
    """One loop for a line a word."""
    memory, last = block.groups()
    row = f"\\$row${block.start()} "
    loop = f"for ({row}= 0; {row}<= {last}; {row}= {row}+ 1) {memory}[{row}] = 0;"
    return f"  integer {row};\n  initial {loop}\n"


def _complete_cases(verilog: str) -> str:
    """Each block starts by giving its signal a default, so the empty `default` arm changes nothing."""
    lines: list[str] = []
    has_default: list[bool] = []
    for line in verilog.split("\n"):
        words = line.lstrip()
        if words.startswith(("casez (", "case (")):
            has_default.append(False)
        elif words.startswith("default:"):
            has_default[-1] = True
        elif words == "endcase" and not has_default.pop():
            lines.append(line.replace("endcase", "  default: ;"))
        lines.append(line)
    return "\n".join(lines)
