"""Random OpenCL C programs with one right answer: nothing in them is undefined, whatever the inputs.

Each thread reads INPUTS words of 64 bits, works on variables and private arrays of every integer width
under branches and loops of its own, and writes OUTPUTS words.
"""

import random
from dataclasses import dataclass

INPUTS = 8
OUTPUTS = 16

_BITS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
_TYPES = tuple(_BITS)
_VARIABLES = 10
_MOST_TRIPS = 5
_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")


@dataclass
class _Scope:
    """What an expression may name."""

    variables: list[str]
    arrays: dict[str, int]  # Their lengths
    functions: list[str]
    in_loop: bool = False


def generate(seed: int, nesting: int) -> str:
    """A kernel `program(global const ulong *in, global ulong *out)`, and the functions that it calls."""
    return _Generator(seed).program(nesting)


class _Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0

    def program(self, nesting: int) -> str:
        functions: list[str] = []
        parts = [self.function(functions) for _ in range(self.random.randrange(3))]
        scope = _Scope([f"in[{index}]" for index in range(INPUTS)], {}, functions)
        lines = [f"in += get_global_id(0) * {INPUTS};", f"out += get_global_id(0) * {OUTPUTS};"]
        variables = [self.name("v") for _ in range(_VARIABLES)]
        for index, name in enumerate(variables):
            lines.append(f"{self.type()} {name} = in[{index % INPUTS}];")
        scope.variables = variables
        for _ in range(self.random.randint(1, 3)):
            lines += self.array(scope)
        lines += self.statements(scope, self.random.randint(6, 12), depth=nesting)
        for index, name in enumerate(variables):
            lines.append(f"out[{index}] = {name};")
        for index, (name, length) in enumerate(scope.arrays.items(), len(variables)):
            lines.append(f"for (int i = 0; i < {length}; i++) out[{index}] = out[{index}] * 31 + {name}[i];")
        head = "kernel void program(global const ulong *in, global ulong *out)"
        return "\n\n".join([*parts, "\n".join(_block(head, lines))]) + "\n"

    def function(self, functions: list[str]) -> str:
        name, scope = self.name("f"), _Scope(["a", "b"], {}, list(functions))
        inlining = self.random.choice(["", "__attribute__((noinline)) "])
        lines = [*self.statements(scope, 2, depth=1), f"return {self.expression(scope, 2)};"]
        functions.append(name)
        return "\n".join(_block(f"{inlining}{self.type()} {name}({self.type()} a, {self.type()} b)", lines))

    def array(self, scope: _Scope) -> list[str]:
        # Short arrays stay in registers and long ones go to scratch.
        name, length = self.name("t"), self.random.choice([2, 3, 4, 7, 8, 16, 33])
        fill = f"for (int i = 0; i < {length}; i++) {name}[i] = (ulong){self.expression(scope, 1)} * (i + 1);"
        scope.arrays[name] = length
        return [f"{self.type()} {name}[{length}];", fill]

    def statements(self, scope: _Scope, count: int, depth: int) -> list[str]:
        simple = [self.assignment] * 5 + [self.vector_assignment]
        nested = [self.branch, self.branch, self.loop, self.loop, self.switch] if depth else []
        kinds = simple + nested + [self.jump] * scope.in_loop
        return [line for _ in range(count) for line in self.random.choice(kinds)(scope, depth - 1)]

    def body(self, scope: _Scope, depth: int) -> list[str]:
        return self.statements(scope, self.random.randint(1, 3), depth)

    def assignment(self, scope: _Scope, depth: int) -> list[str]:
        # Mixing into the old value keeps earlier work alive, so that a wrong step shows in the outputs.
        return [
            f"{self.place(scope)} {self.random.choice(['^=', '^=', '^=', '='])} {self.expression(scope, 2)};"
        ]

    def vector_assignment(self, scope: _Scope, depth: int) -> list[str]:
        element, name = self.type(), self.name("w")
        a, b = (", ".join(f"({element}){self.leaf(scope)}" for _ in range(4)) for _ in range(2))
        wraps = ("+", "-", "*", "<<") if element.startswith("u") else ()
        operator = self.random.choice(("&", "^", ">>", *wraps, *_COMPARISONS[:3]))
        value = f"as_{element}4(({element}4)({a}) {operator} ({element}4)({b}))"
        uses = [f"{self.random.choice(scope.variables)} ^= {name}.{part};" for part in "xyzw"]
        return [f"{element}4 {name} = {value};", *uses]

    def branch(self, scope: _Scope, depth: int) -> list[str]:
        lines = _block(f"if ({self.condition(scope, 1)})", self.body(scope, depth))
        return lines + (_block("else", self.body(scope, depth)) if self.random.random() < 0.5 else [])

    def loop(self, scope: _Scope, depth: int) -> list[str]:
        counter, inner = self.name("i"), _Scope(scope.variables, scope.arrays, scope.functions, in_loop=True)
        trips = self.random.choice([f"(uint){self.leaf(scope)} % {_MOST_TRIPS + 1}", str(_MOST_TRIPS)])
        lines = [f"{self.place(scope)} ^= {counter};", *self.body(inner, depth)]
        return _block(f"for (uint {counter} = 0; {counter} < {trips}; {counter}++)", lines)

    def switch(self, scope: _Scope, depth: int) -> list[str]:
        lines = []
        for label in (*(f"case {value}:" for value in self.random.sample(range(6), 3)), "default:"):
            lines += _block(
                label, self.statements(scope, 1, depth) + ["break;"] * (self.random.random() < 0.7)
            )
        return _block(f"switch ((uint){self.leaf(scope)} % 6)", lines)

    def jump(self, scope: _Scope, depth: int) -> list[str]:
        return [f"if ({self.condition(scope, 0)}) {self.random.choice(['break', 'continue'])};"]

    def condition(self, scope: _Scope, depth: int) -> str:
        choice = self.random.random()
        if depth and choice < 0.3:
            both = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
            return f"({both[0]} {self.random.choice(['&&', '||'])} {both[1]})"
        if choice < 0.5:
            return f"({self.leaf(scope)} & {1 << self.random.randrange(8)})"
        cast, comparison = f"({self.type()})", self.random.choice(_COMPARISONS)
        return f"({cast}{self.expression(scope, depth)} {comparison} {cast}{self.leaf(scope)})"

    def expression(self, scope: _Scope, depth: int) -> str:
        if not depth:
            return self.leaf(scope)
        kind = self.type()
        bits, unsigned = _BITS[kind], "ulong" if _BITS[kind] == 64 else "uint"
        a, b = (f"({kind}){self.expression(scope, self.random.randrange(depth))}" for _ in range(2))
        # Only these divisors are safe: zero traps, and -1 can overflow.
        divisor = f"({b} == 0 || {b} == ({kind})-1 ? 3 : {b})"
        forms = [
            *(f"({unsigned}){a} {operator} ({unsigned}){b}" for operator in "++--**"),
            *(f"{a} {operator} {b}" for operator in "&|^"),
            *(f"{a} {operator} {divisor}" for operator in "/%"),
            *(f"{a} {operator} ({kind}){self.random.randint(2, 120)}" for operator in "/%"),
            f"({unsigned}){a} << ({b} & {bits - 1})",
            f"{a} >> ({b} & {bits - 1})",
            f"({unsigned}){a} << {self.random.randrange(bits)} | {b} >> {self.random.randrange(bits)}",
            f"(ulong){a} * (ulong){b} >> {bits % 64}",
            f"{a} {self.random.choice('<>')} {b} ? {a} : {b}",
            f"{self.condition(scope, 0)} ? {a} : {b}",
            f"~{a}",
            f"-({unsigned}){a}",
            f"__builtin_popcountl({a})",
            f"{a} ? __builtin_{self.random.choice(['clzl', 'ctzl'])}({a}) : {b}",
            *(f"{function}({a}, {b})" for function in scope.functions),
        ]
        return f"({kind})({self.random.choice(forms)})"

    def leaf(self, scope: _Scope) -> str:
        if self.random.random() < 0.85:
            return self.place(scope)
        power = 1 << self.random.choice([0, 3, 7, 8, 15, 16, 24, 31, 32, 63])
        return f"{self.random.choice([power, power - 1, self.random.getrandbits(64) % (2 * power)]):#x}UL"

    def place(self, scope: _Scope) -> str:
        variable = self.random.choice(scope.variables)
        if not scope.arrays or self.random.random() < 0.8:
            return variable
        name, length = self.random.choice(list(scope.arrays.items()))
        return (
            f"{name}[{self.random.choice([f'(uint){variable} % {length}', self.random.randrange(length)])}]"
        )

    def type(self) -> str:
        return self.random.choice(_TYPES)

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"


def _block(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {{", *(f"    {line}" for line in lines), "}"]
