"""Plain classes that declare NumPy records, so that state has named, type-checked fields."""

from functools import cache
from typing import Annotated, Any, Generic, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
import numpy.typing as npt

Item = TypeVar("Item")

U8 = Annotated[int, np.uint8]
U32 = Annotated[int, np.uint32]
Bytes = npt.NDArray[np.uint8]
Words = npt.NDArray[np.uint32]
Ints = npt.NDArray[np.int64]


class Many(Generic[Item]):
    """Stands for an array of records in annotations: `Annotated[Many[Warp], 16]`."""

    def __getitem__(self, index: int) -> Item:
        raise NotImplementedError

    def __setitem__(self, index: int, item: Item) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError


class Record:
    """A subclass's annotations are the fields of a NumPy record; the class itself is never instantiated.

    A field is an `int` (64 bits, signed), a `bool`, a `U8`, a `U32`, another `Record`, or an array with its
    shape: `Annotated[Words, 2, 64]`, `Annotated[Many[Warp], 16]`. No field may be named after an attribute
    of NumPy arrays (`data`, `size`, `base`, `flags`), because the attribute would hide it outside Numba.
    """

    @classmethod
    def dtype(cls) -> np.dtype[Any]:
        return _record_dtype(cls)

    @classmethod
    def array(cls, length: int) -> Any:
        return np.zeros(length, cls.dtype())

    @classmethod
    def new(cls) -> Self:
        record: Self = cls.array(1)[0]
        return record


@cache
def _record_dtype(declaration: type) -> np.dtype[Any]:
    hints = get_type_hints(declaration, include_extras=True)
    if hidden := [name for name in hints if hasattr(np.record, name)]:
        raise TypeError(f"{declaration.__name__}.{hidden[0]} would be hidden by a NumPy attribute")
    fields = np.dtype([(name, _field_dtype(hint)) for name, hint in hints.items()], align=True)
    return np.dtype((np.record, fields))


def _field_dtype(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        return _record_dtype(hint) if issubclass(hint, Record) else np.dtype(hint)
    kind, *details = get_args(hint)
    if kind is int:
        return np.dtype(details[0])
    last = get_args(kind)[-1]
    item = _record_dtype(last) if get_origin(kind) is Many else get_args(last)[0]
    return np.dtype((item, tuple(details)))
