"""docs/instructions.md lists what the table holds."""

import re
from pathlib import Path

from warpsmith_arch.isa.left_out import NAMES
from warpsmith_arch.isa.opcode import Encoding, Pipe, Trait
from warpsmith_arch.isa.table import FORMS, OPCODES

PAGE = Path(__file__).parents[2] / "docs" / "instructions.md"
HEADINGS = {
    Pipe.SCALAR: "Scalar unit",
    Pipe.VECTOR: "Lanes",
    Pipe.SPECIAL: "Special unit",
    Pipe.MEMORY: "Memory unit",
}
# What the page leaves out by family, not by name.
FAMILIES = re.compile(r"f16|f64|^v_(pk_|dot|wmma)|_atomic_|^ds_.*(64|f32)$")


def test_the_page_lists_every_row_under_its_unit():
    sections = re.findall(r"^### (.*?)\n.*?```(.*?)```", PAGE.read_text(), re.MULTILINE | re.DOTALL)
    expected = {
        "Dual pairs": {form.name for form in FORMS[Encoding.VOPD].values()},
        "Rare instructions": {name for name in NAMES.values() if not FAMILIES.search(name)},
    }
    for row in OPCODES:
        expected.setdefault("Hints" if Trait.HINT in row.traits else HEADINGS[row.pipe], set()).add(row.name)
    assert {heading: set(names.split()) for heading, names in sections} == expected
