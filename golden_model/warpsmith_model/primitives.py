"""Copying records and scanning bits. Each is plain Python, or a few machine instructions under Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic

from warpsmith_model.jit import jit

Function = TypeVar("Function", bound=Callable[..., Any])
AnyRecord = TypeVar("AnyRecord")


def _compiled_as(definition: Callable[..., Any]) -> Callable[[Function], Function]:
    def replace(plain: Function) -> Function:
        return plain if numba.config.DISABLE_JIT else cast(Function, intrinsic(definition))

    return replace


def _emit_copy(context: Any, builder: Any, record: Any, target: Any, source: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, context.get_constant(types.intp, record.size), 1)


def _copy(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _emit_copy(context, builder, target, *arguments)

    return (types.none(target, source), generate) if target == source else None


@_compiled_as(_copy)
def copy(target: AnyRecord, source: AnyRecord) -> None:
    """Numba compiles the assignment of a record byte by byte, which is slow to build and to run."""
    record: Any = target
    record.setfield(source, record.dtype)


def _forward(typing: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte = context.get_data_type(types.boolean)
        target_valid, source_valid = (
            cgutils.get_record_member(builder, record, target.offset("valid"), byte) for record in arguments
        )
        valid = builder.load(source_valid)
        builder.store(valid, target_valid)
        with builder.if_then(cgutils.as_bool_bit(builder, valid)):
            _emit_copy(context, builder, target, *arguments)

    return (types.none(target, source), generate) if target == source else None


@_compiled_as(_forward)
def forward(target: Any, source: Any) -> None:
    """Copy a record that has a `valid` field; if that is not set, nothing else matters."""
    target.valid = source.valid
    if source.valid:
        copy(target, source)


def _clear(typing: Any, target: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cgutils.memset(builder, arguments[0], context.get_constant(types.intp, target.size), 0)

    return types.none(target), generate


@_compiled_as(_clear)
def clear(target: Any) -> None:
    copy(target, np.zeros(1, target.dtype)[0])


def _lowest(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@_compiled_as(_lowest)
def lowest(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return (int(bits) & -int(bits)).bit_length() - 1


def _bit(typing: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.shl(context.get_constant(types.int64, 1), arguments[0])

    return types.int64(types.int64), generate


@_compiled_as(_bit)
def bit(position: int) -> int:
    """A set with one member. Like every 64-bit value of the model, it is negative if that is bit 63."""
    return cast(int, np.int64(1) << position)


@jit
def low_bits(count: int) -> int:
    """The set of the first `count` positions."""
    return np.int64(-1) if count >= 64 else ~(np.int64(-1) << count)  # type: ignore[return-value]
