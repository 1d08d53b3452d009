"""The names that C++ kernels and variables have in their source."""

import re
from collections import Counter
from collections.abc import Iterable

_TYPE_CODES = {
    "a": "signed char",
    "b": "bool",
    "c": "char",
    "d": "double",
    "f": "float",
    "h": "unsigned char",
    "i": "int",
    "j": "unsigned int",
    "l": "long",
    "m": "unsigned long",
    "s": "short",
    "t": "unsigned short",
    "x": "long long",
    "y": "unsigned long long",
}
_ANONYMOUS_NAMESPACE = "_GLOBAL__N_1"


def source_names(symbols: Iterable[str]) -> dict[str, str]:
    """For each symbol the shortest name that is its alone: `sum`, else `sum<float, 64>`, else the symbol."""
    choices = {symbol: _spellings(symbol) for symbol in symbols}
    uses = Counter(name for names in choices.values() for name in set(names))
    return {symbol: next((n for n in names if uses[n] == 1), symbol) for symbol, names in choices.items()}


def _spellings(symbol: str) -> list[str]:
    """Reads as much of the Itanium mangling as names a function; its parameters are left alone."""
    start = re.match(r"_Z(N?)", symbol)
    if not start:
        return [symbol]
    parts: list[str] = []
    rest = symbol[start.end() :]
    while (part := _identifier(rest.removeprefix("L"))) and (start[1] or not parts):
        parts.append(part[0])
        rest = part[1]
    if not parts:
        return [symbol]
    qualified = "::".join(part for part in parts if part != _ANONYMOUS_NAMESPACE)
    arguments = _template_arguments(rest[1:]) if rest.startswith("I") else None
    return [parts[-1], qualified, *([f"{qualified}<{', '.join(arguments)}>"] if arguments else [])]


def _identifier(text: str) -> tuple[str, str] | None:
    length = re.match(r"\d+", text)
    if not length:
        return None
    rest = text[length.end() :].encode()  # The length counts bytes.
    return rest[: int(length[0])].decode(errors="replace"), rest[int(length[0]) :].decode(errors="replace")


def _template_arguments(text: str) -> list[str] | None:
    """Numbers, built-in types and plain class names; None if there is anything else."""
    arguments = []
    while not text.startswith("E"):
        if number := re.match(r"L([a-z])(n?\d+)E", text):
            value = number[2].replace("n", "-")
            argument, text = str(value != "0").lower() if number[1] == "b" else value, text[number.end() :]
        elif text[:1] in _TYPE_CODES:
            argument, text = _TYPE_CODES[text[0]], text[1:]
        elif named := _identifier(text):
            argument, text = named
        else:
            return None
        arguments.append(argument)
    return arguments
