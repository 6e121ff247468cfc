"""Machine operations that Numba lacks a name for, and the forest's random numbers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from rfbias.forest.arrays import Indices, Lanes
from rfbias.forest.machine.compiled import inline
from rfbias.forest.machine.vectors import converted, like, operation

unsigned: type = np.uint64
"""Marks an index as never negative, which spares Numba's wrap-around test."""
signed: type = np.int64
"""Numba makes a float of a variable that is given both signed and unsigned values."""

LANES = 16


@operation(lambda word: types.uint64(types.int64))
def lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The position of the lowest set bit of a non-zero word."""
    return builder.cttz(arguments[0], ir.IntType(1)(1))


@operation(lambda word: types.int64(types.int64))
def count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@operation(lambda word: types.int64(types.int64))
def bit_length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.sub(ir.IntType(64)(64), builder.ctlz(arguments[0], ir.IntType(1)(0)))


@operation(lambda number: like(number, types.int64)(like(number, types.float64)))
def float_to_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Non-negative floats and their bits sort alike."""
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@operation(lambda word: like(word, types.float64)(like(word, types.int64)))
def bits_to_float(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@inline
def as_float(integer: int | Lanes) -> float | Lanes:
    """Exact below 2**51. Most CPUs can add vectors, and few can convert them."""
    return bits_to_float(integer + 0x4338000000000000) - 1.5 * 2.0**52


@operation(lambda test, yes, no: like(test, types.int64)(like(test, types.boolean), yes, no))
def choose(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`yes if test else no` for integers, without a branch to mispredict."""
    pairs = zip(arguments[1:], signature.args[1:], strict=True)
    options = [converted(context, builder, *pair, signature.return_type) for pair in pairs]
    selected = builder.select(arguments[0], *options)
    selected.set_metadata("unpredictable", builder.module.add_metadata([]))
    return selected


@operation(lambda keys, start, key: types.int64(keys, types.int64, types.uint32))
def count_below(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`(keys[start : start + LANES] < key).sum()` on uint32, in one vector comparison."""
    lanes = ir.VectorType(ir.IntType(32), LANES)
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), lanes.as_pointer())
    first = builder.insert_element(lanes(None), arguments[2], ir.IntType(32)(0))
    repeated = builder.shuffle_vector(first, lanes(None), lanes(None))
    below = builder.icmp_unsigned("<", builder.load(address, align=4), repeated)
    return builder.zext(builder.ctpop(builder.bitcast(below, ir.IntType(LANES))), ir.IntType(64))


@operation(lambda array, index: types.void(array, types.int64))
def prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Start bringing `array[index]` into the cache, and do not wait for it."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(function, [address, word(0), word(3), word(1)])  # to read, and keep, data
    return context.get_dummy_value()


@inline
def random_word(key: int, counter: int) -> int:
    """Word `counter` of the stream `key` (SplitMix64). Any word can key a stream of its own."""
    word = unsigned(key) + unsigned(counter + 1) * unsigned(0x9E3779B97F4A7C15)
    word = (word ^ (word >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return signed(word ^ (word >> unsigned(31)))


@inline
def scrambled(words: Lanes) -> Lanes:
    """32 bits a lane that look random, though the words be neighbours."""
    words = words * 0x5851F42D4C957F2D
    return (words ^ words >> 32) * 0x2545F4914F6CDD1D >> 32


@inline
def random_below(key: int, counter: int, bound: int) -> int:
    """Uniform on 0 .. bound - 1, for bounds up to 2**24."""
    return ((random_word(key, counter) & (1 << 39) - 1) * bound) >> 39


@inline
def draw_card(deck: Indices, drawn: int, size: int, key: int) -> int:
    """One step of a Fisher-Yates shuffle: move a random card of deck[drawn:size] to `drawn`."""
    here, there = unsigned(drawn), unsigned(drawn + random_below(key, drawn, size - drawn))
    card = deck[there]
    deck[there] = deck[here]
    deck[here] = card
    return card
