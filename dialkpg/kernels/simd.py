"""A vector of 64 numbers for Numba, which LLVM keeps in the processor's registers.

Numba's own loops keep a tile of sums in memory, and cannot name the int8 dot product. Arrays here
have two dimensions, and a vector is 64 neighbours in a row. Nothing checks bounds.
"""

import logging
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 64
inlined = njit(forceinline=True, error_model="numpy")

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_FAST_MATH = ("contract", "reassoc", "nnan", "nsz")


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "no folder is writable, so each run compiles its kernels; NUMBA_CACHE_DIR can name one"
    )


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled on first use, and cached on disk where Numba finds a folder to write to."""
    compiled = njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        _warn_of_no_cache()
    return compiled


class _Vector(types.Type):
    def __init__(self, layout: ir.VectorType) -> None:
        super().__init__(str(layout))
        self.layout = layout


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))
Floats, Sums = _Vector(_FLOATS), _Vector(_INTS)


def _call(builder: Any, name: str, result: Any, *args: Any, flags: Any = ()) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, args, fastmath=flags)


def _shuffle(builder: Any, first: Any, second: Any, places: Any) -> Any:
    places = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(places))(places))


def _repeat(builder: Any, scalar: Any, count: int = LANES) -> Any:
    one = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT(0))
    return _shuffle(builder, one, one, [0] * count)


def _as_floats(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, _Vector):
        return value if kind is Floats else builder.sitofp(value, _FLOATS)
    return _repeat(builder, context.cast(builder, value, kind, types.float32))


def _address(context: Any, builder: Any, kinds: Any, values: Any, pointee: Any) -> Any:
    """Of `array[row, column]`, which are the first three of `values`."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [context.cast(builder, values[i], kinds[i], types.intp) for i in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, pointee.as_pointer())


def _binary(emit: Callable[..., Any]) -> Any:
    """An operation on vectors or scalars, with a vector as its result."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_as_floats(context, builder, *pair) for pair in pairs))

    return intrinsic(lambda _, a, b: (Floats(a, b), generate))


def _unary(result: Any, emit: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, _as_floats(context, builder, signature.args[0], values[0]))

    return intrinsic(lambda _, a: (result(a), generate))


def _arithmetic(instruction: str, *operators: Any) -> None:
    operation = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, "", ["contract"]))

    def choose(a: Any, b: Any):  # type: ignore[no-untyped-def]
        def apply(a: Any, b: Any):  # type: ignore[no-untyped-def]
            return operation(a, b)

        return apply if isinstance(a, _Vector) or isinstance(b, _Vector) else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


def _reduction(name: str, *start: Any) -> Any:
    name = f"llvm.vector.reduce.{name}.v64f32"
    return _unary(
        types.float32, lambda b, x: _call(b, name, ir.FloatType(), *start, x, flags=_FAST_MATH)
    )


def _rounded(builder: Any, x: Any) -> Any:
    return _call(builder, "llvm.rint.v64f32", _FLOATS, x)


def _power_of_two(builder: Any, whole: Any) -> Any:
    exponent = builder.add(builder.fptosi(whole, _INTS), _INTS(127))
    return builder.bitcast(builder.shl(exponent, _INTS(23)), _FLOATS)


def _rotated(builder: Any, x: Any) -> Any:
    """By the 64 x 64 Hadamard matrix, which also stretches by 8.

    Some signs change first, or a level shared by all lanes would gather in one.
    """
    flips = _FLOATS([(-1.0) ** (lane & lane >> 3).bit_count() for lane in range(LANES)])
    x = builder.fmul(x, flips)
    for distance in (1, 2, 4, 8, 16, 32):
        signs = _FLOATS([-1.0 if lane & distance else 1.0 for lane in range(LANES)])
        partners = _shuffle(builder, x, x, (lane ^ distance for lane in range(LANES)))
        x = builder.fadd(builder.fmul(x, signs, "", ["contract"]), partners, "", ["contract"])
    return x


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub)
_arithmetic("fmul", operator.mul)
_arithmetic("fdiv", operator.truediv)
broadcast = _unary(Floats, lambda _, x: x)
rounded, power_of_two = _unary(Floats, _rounded), _unary(Floats, _power_of_two)
rotated = _unary(Floats, _rotated)
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
reduce_max, reduce_min = _reduction("fmax"), _reduction("fmin")
reduce_sum = _reduction("fadd", ir.FloatType()(0))


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """From fp32, or from the bits of bf16 as int16."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        raw = builder.load(_address(context, builder, signature.args, values, stored), align=1)
        if array.dtype == types.int16:
            return builder.bitcast(builder.shl(builder.zext(raw, _INTS), _INTS(16)), _FLOATS)
        return raw

    return Floats(array, row, column), generate


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    """As fp32, as the bits of bf16 in int16, or as the nearest whole numbers in bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        stored, x = ir.VectorType(context.get_data_type(array.dtype), LANES), values[3]
        if array.dtype == types.int16:
            x = builder.lshr(builder.add(builder.bitcast(x, _INTS), _INTS(0x8000)), _INTS(16))
        elif array.dtype != types.float32:
            x = builder.fptosi(_rounded(builder, x), _INTS)
        address = _address(context, builder, signature.args, values, stored)
        builder.store(x if x.type == stored else builder.trunc(x, stored), address, align=1)

    return types.void(array, row, column, vector), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start to bring a line into the second-level cache. An address outside does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature.args, values, _BYTE)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(2), _INT(1))

    return types.void(array, row, column), generate


@intrinsic
def zero_accumulator(_: Any) -> Any:
    return Sums(), lambda *_: _INTS(None)


@intrinsic
def dot(_: Any, sums: Any, four: Any, quads: Any, row: Any, column: Any) -> Any:
    """Add to each sum the product of `four` unsigned bytes and its own four signed ones."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = 512 if "+avx512vnni" in context.codegen().magic_tuple()[2] else 256
        size = bits // 32
        theirs = _address(context, builder, signature.args[2:], values[2:], _INTS)
        whole = (values[0], _repeat(builder, values[1]), builder.load(theirs, align=1))
        parts = []
        for start in range(0, LANES, size):
            args = [_shuffle(builder, x, x, range(start, start + size)) for x in whole]
            parts.append(_call(builder, f"llvm.x86.avx512.vpdpbusd.{bits}", args[0].type, *args))
        while len(parts) > 1:
            first, second, *parts = parts
            parts.append(_shuffle(builder, first, second, range(2 * first.type.count)))
        return parts[0]

    return Sums(sums, four, quads, row, column), generate
