"""Every overload of a built-in that clang lets a kernel call has a body in the library."""

import itertools
import re

from tests.compiler.maths_reference import BINARY, UNARY, WITH_INTEGER
from tests.compiler.scalar_types import INTEGERS
from warpsmith.compiler import compile_source, library

WIDTHS = ("", "2", "3", "4", "8", "16")
ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
SPACES = ("global", "local", "private")
# In these, x has the type under test, s is its element, and u and n are integers of its shape.
FOR_ALL = "min(x, x); min(x, s); max(x, s); clamp(x, s, s); select(x, x, u); bitselect(x, x, x);"
FOR_INTEGERS = """abs(x); abs_diff(x, x); add_sat(x, x); sub_sat(x, x); hadd(x, x); rhadd(x, x); clz(x);
    popcount(x); rotate(x, x); mul_hi(x, x); mad_hi(x, x, x); mad_sat(x, x, x);"""
FOR_FLOATS = """fma(x, x, x); mad(x, x, x); fmin(x, s); fmax(x, s); ldexp(x, 1); ilogb(x); nan(u);
    mix(x, x, x); mix(x, x, s); step(x, x); step(s, x); smoothstep(x, x, x); smoothstep(s, s, x);
    isnormal(x); signbit(x); native_powr(x, x); half_divide(x, x);"""


def calls(element, width):
    yield FOR_ALL + (FOR_FLOATS if element == "float" else FOR_INTEGERS)
    for target, saturation, rounding in itertools.product([*INTEGERS, "float"], ("", "_sat"), ROUNDINGS):
        if (target, saturation) != ("float", "_sat"):
            yield f"convert_{target}{width}{saturation}{rounding}(x);"
    for space in SPACES if width else ():
        yield f"vstore{width}(vload{width}(0, ({space} {element} *)0), 0, ({space} {element} *)0);"
    if width not in ("", "3"):
        yield "shuffle(x, u); shuffle2(x, x, u.s01);"
    yield f"async_work_group_copy((global {element}{width} *)0, (local {element}{width} *)0, 1, 0);"
    if element == "float":
        yield from (f"{text};" for text in (*UNARY, *BINARY, *WITH_INTEGER))
        for space in SPACES:
            reals, wholes, halves = (
                f"({space} {name} *)0" for name in (f"float{width}", f"int{width}", "half")
            )
            yield f"fract(x, {reals}); modf(x, {reals}); sincos(x, {reals}); frexp(x, {wholes});"
            yield f"lgamma_r(x, {wholes}); remquo(x, x, {wholes}); vload_half{width}(0, {halves});"
            yield from (f"vstore_half{width}{rounding}(x, 0, {halves});" for rounding in ROUNDINGS)


def test_no_built_in_lacks_a_body(write, monkeypatch):
    functions = []
    for element, width in itertools.product([*INTEGERS, "float"], WIDTHS):
        unsigned = "uint" if element == "float" else "u" + element.removeprefix("u")
        variables = f"{element}{width} x, y, f; {element} s; {unsigned}{width} u; int{width} n, e;"
        functions.append(f"void with_{element}{width}() {{ {variables} {' '.join(calls(element, width))} }}")
    modules, parts_for = [], library.parts_for
    # Nothing calls these functions, so none of the thousands of bodies has to be compiled.
    monkeypatch.setattr(library, "parts_for", lambda module: modules.append(module) or [])
    compile_source(write("\n".join(functions)), optimization=0)
    called = set(re.findall(r"^declare .*@(_Z\w+)", modules[0], re.MULTILINE))
    bitcode = b"".join(parts_for(modules[0]))
    # Bitcode keeps its symbols back to back in one string table.
    defined = {f"_Z{name}" for name in bitcode.decode("latin-1").split("_Z")}
    assert len(called) > 6000
    assert [name for name in called - defined if name.encode() not in bitcode] == []
