"""Sixteen int32 values that a kernel handles as one, in the processor's vector registers.

numba vectorises only innermost loops over memory; the selection fitness needs running values to
stay in registers across a loop. Each function's Python body says what it means. Inside a kernel it
becomes generic LLVM vector code, which compiles for any processor. Lanes also take `+`, `*`, `&`
and `<`. Tables are C-contiguous, two-dimensional and int32, and indices are not checked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from hepatex.core.arrays import Array

WIDTH = 16

Lanes: TypeAlias = Array


def aligned_table(rows: int, columns: int) -> Array:
    """Zeros that start on a cache line, so that no load straddles two."""
    spare = np.zeros(rows * columns + WIDTH, dtype=np.int32)
    skip = -(spare.ctypes.data // spare.itemsize) % WIDTH
    return spare[skip : skip + rows * columns].reshape(rows, columns)


def load(table: Array, row: int, column: int) -> Lanes:
    return table[row, column : column + WIDTH].copy()


def store(table: Array, row: int, column: int, lanes: Lanes) -> None:
    table[row, column : column + WIDTH] = lanes


def transpose(source: Array, source_row: int, target: Array, target_row: int) -> None:
    """Copy a square of WIDTH rows between two tables of WIDTH columns, turning it over."""
    target[target_row : target_row + WIDTH] = source[source_row : source_row + WIDTH].T


def repeat(value: int) -> Lanes:
    return np.full(WIDTH, value, dtype=np.int32)


def smaller(a: Lanes, b: Lanes) -> Lanes:
    return np.where(a < b, a, b)


def larger(a: Lanes, b: Lanes) -> Lanes:
    return np.where(a > b, a, b)


def join_halves(low: Lanes, high: Lanes) -> Lanes:
    """Put two int16 values in each lane."""
    return (low & 0xFFFF) | (high << 16)


def dot_halves(a: Lanes, b: Lanes) -> Lanes:
    """Read each lane as two int16 values, and give the dot product of a's two with b's two."""
    products = a.view(np.int16).astype(np.int32) * b.view(np.int16)
    return products[::2] + products[1::2]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()
_TABLE = types.int32[:, ::1]
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(_INT, WIDTH)

register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(
    context: Any, code: Any, table: Any, row: Any, column: Any, kind: Any = _VECTOR
) -> Any:
    array = context.make_array(_TABLE)(context, code, table)
    offset = code.add(code.mul(row, code.extract_value(array.shape, 1)), column)
    return code.bitcast(code.gep(array.data, [offset]), kind.as_pointer())


def _shuffle(code: Any, a: Any, b: Any, picks: Sequence[int]) -> Any:
    return code.shuffle_vector(a, b, ir.VectorType(_INT, len(picks))(list(picks)))


def _emit_load(context: Any, code: Any, _: Any, values: Any) -> Any:
    return code.load(_address(context, code, *values), align=4)


def _emit_store(context: Any, code: Any, _: Any, values: Any) -> Any:
    code.store(values[3], _address(context, code, *values[:3]), align=4)
    return context.get_dummy_value()


def _emit_transpose(context: Any, code: Any, _: Any, values: Any) -> Any:
    # Processors shuffle cheaply only within groups of four values. So the loads put each 4 x 4
    # square in its place, and two rounds of interleaving turn the squares over.
    zero = context.get_constant(types.intp, 0)
    source = _address(context, code, values[0], values[1], zero, ir.VectorType(_INT, 4))
    target = _address(context, code, values[2], values[3], zero)

    def gather(row: int, group: int) -> Any:
        places = ((row + down) * WIDTH // 4 + group for down in range(0, WIDTH, 4))
        a, b, c, d = (code.load(code.gep(source, [_INT(at)]), align=4) for at in places)
        halves = _shuffle(code, a, b, range(8)), _shuffle(code, c, d, range(8))
        return _shuffle(code, *halves, range(WIDTH))

    def interleave(a: Any, b: Any) -> list[Any]:
        low = [at + pick for at in range(0, WIDTH, 4) for pick in (0, WIDTH, 1, WIDTH + 1)]
        return [_shuffle(code, a, b, [pick + skip for pick in low]) for skip in (0, 2)]

    for group in range(WIDTH // 4):
        a, b, c, d = (gather(row, group) for row in range(4))
        pairs = zip(interleave(a, c), interleave(b, d), strict=True)
        for row, lanes in enumerate(turned for pair in pairs for turned in interleave(*pair)):
            code.store(lanes, code.gep(target, [_INT(4 * group + row)]), align=4)
    return context.get_dummy_value()


def _emit_repeat(context: Any, code: Any, signature: Any, values: Any) -> Any:
    value = context.cast(code, values[0], signature.args[0], types.int32)
    first = code.insert_element(_VECTOR(None), value, _INT(0))
    return _shuffle(code, first, first, [0] * WIDTH)


def _emit_join_halves(code: Any, low: Any, high: Any) -> Any:
    return code.or_(code.and_(low, _VECTOR(0xFFFF)), code.shl(high, _VECTOR(16)))


def _emit_dot_halves(code: Any, a: Any, b: Any) -> Any:
    # In this form LLVM finds the single instruction that x86 has for it.
    halves, wide = ir.VectorType(ir.IntType(16), 2 * WIDTH), ir.VectorType(_INT, 2 * WIDTH)
    products = code.mul(*(code.sext(code.bitcast(x, halves), wide) for x in (a, b)))
    even, odd = (_shuffle(code, products, products, range(at, 2 * WIDTH, 2)) for at in (0, 1))
    return code.add(even, odd)


def _define_binary(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(function, _LANES, _LANES)(lambda _, code, __, values: emit(code, *values))


type_callable(load)(lambda _: lambda table, row, column: _LANES)
type_callable(store)(lambda _: lambda table, row, column, lanes: types.none)
type_callable(transpose)(lambda _: lambda source, source_row, target, target_row: types.none)
type_callable(repeat)(lambda _: lambda value: _LANES)
lower_builtin(load, _TABLE, types.intp, types.intp)(_emit_load)
lower_builtin(store, _TABLE, types.intp, types.intp, _LANES)(_emit_store)
lower_builtin(transpose, _TABLE, types.intp, _TABLE, types.intp)(_emit_transpose)
lower_builtin(repeat, types.Integer)(_emit_repeat)
_define_binary(join_halves, _emit_join_halves)
_define_binary(dot_halves, _emit_dot_halves)
_define_binary(smaller, lambda code, a, b: code.select(code.icmp_signed("<", a, b), a, b))
_define_binary(larger, lambda code, a, b: code.select(code.icmp_signed(">", a, b), a, b))
_define_binary(operator.lt, lambda code, a, b: code.zext(code.icmp_signed("<", a, b), _VECTOR))
_define_binary(operator.eq, lambda code, a, b: code.zext(code.icmp_signed("==", a, b), _VECTOR))
_define_binary(operator.add, lambda code, a, b: code.add(a, b))
_define_binary(operator.mul, lambda code, a, b: code.mul(a, b))
_define_binary(operator.and_, lambda code, a, b: code.and_(a, b))
