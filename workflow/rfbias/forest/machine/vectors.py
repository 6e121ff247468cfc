"""Vectors of eight numbers held in registers, for compiled code.

They take Python's operators, with a scalar on either side. LLVM maps them to whatever the CPU has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numba.types import Type

WIDTH = 8
"""More would not fit in the registers of a CPU without AVX-512."""


class Vector(Type):
    def __init__(self, element: Type) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager[kind.element].get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


def operation(signature_for: Callable[..., object]) -> Callable[..., Any]:
    """Let kernels call a function that emits LLVM code, with the arguments of `signature_for`."""

    def define(emit: Callable[..., object]) -> object:
        type_callable(emit)(lambda _: signature_for)
        return lower_builtin(emit, types.VarArg(types.Any))(emit)

    return define


def like(template: Type, element: Type) -> Type:
    """The type `element`, or a vector of it if the template is a vector."""
    return Vector(element) if isinstance(template, Vector) else element


def converted(context: Any, builder: Any, value: Any, given: Type, wanted: Type) -> Any:
    """A value as the wanted type. A scalar fills every lane of a vector."""
    if isinstance(given, Vector):
        return value
    if not isinstance(wanted, Vector):
        return context.cast(builder, value, given, wanted)
    scalar = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(context.get_value_type(wanted)(None), scalar, ir.IntType(32)(0))
    return _pick(builder, first, [0] * WIDTH)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    """The given lanes of a vector; lane WIDTH is zero."""
    picks = ir.VectorType(ir.IntType(32), WIDTH)(lanes)
    return builder.shuffle_vector(vector, vector.type(None), picks)


def _define(function: Callable[..., object], on_integers: str, on_floats: str = "") -> None:
    """Lift an operator, given LLVM's instruction or comparison for each kind of element."""
    compares = not on_integers[0].isalpha()

    def result(left: Type, right: Type) -> Type | None:
        vector = left if isinstance(left, Vector) else right
        if isinstance(vector, Vector):
            return Vector(types.boolean) if compares else vector
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        pairs = zip(arguments, signature.args, strict=True)
        operands = [converted(context, builder, value, kind, vector) for value, kind in pairs]
        floats = vector.element == types.float64
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_signed)(on_integers, *operands)
        return getattr(builder, on_floats if floats else on_integers)(*operands)

    type_callable(function)(lambda _: result)
    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(function, *operands)(emit)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "ashr")
_define(operator.lt, "<")
_define(operator.ge, ">=")
_define(operator.ne, "!=")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    pointer = context.get_value_type(Vector(array.dtype)).as_pointer()
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointer)


@operation(lambda array, start: Vector(array.dtype)(array, types.int64))
def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`start` counts through all the array's rows, as in `array.flat`."""
    return builder.load(_address(context, builder, signature, arguments), align=8)


@operation(lambda array, start, values: types.none(array, types.int64, values))
def store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, _, values = signature.args
    vector = converted(context, builder, arguments[2], values, Vector(array.dtype))
    builder.store(vector, _address(context, builder, signature, arguments), align=8)


@operation(lambda: Vector(types.int64)())
def lane_numbers(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return ir.VectorType(ir.IntType(64), WIDTH)(list(range(WIDTH)))


@operation(lambda vector: vector(vector))
def running_sums(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`np.cumsum`, in three steps that each add the block before to the upper half of a pair."""
    sums = arguments[0]
    for half in (1, 2, 4):
        lanes = [lane // half * half - 1 if lane & half else WIDTH for lane in range(WIDTH)]
        sums = builder.add(sums, _pick(builder, sums, lanes))
    return sums


@operation(lambda vector: vector.element(vector))
def last(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_element(arguments[0], ir.IntType(32)(WIDTH - 1))


@operation(lambda vector: types.int64(vector))
def largest(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    shape = ir.FunctionType(ir.IntType(64), [arguments[0].type])
    reduce = builder.module.declare_intrinsic(f"llvm.vector.reduce.smax.v{WIDTH}i64", (), shape)
    return builder.call(reduce, arguments)


@operation(lambda conditions: types.int64(conditions))
def as_mask(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Bit i is set where lane i is true."""
    return builder.zext(builder.bitcast(arguments[0], ir.IntType(WIDTH)), ir.IntType(64))
