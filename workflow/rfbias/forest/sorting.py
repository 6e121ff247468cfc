"""A stable sort of small integers without unpredictable branches."""

from rfbias.forest.arrays import Indices, Words
from rfbias.forest.machine.bits import LANES, bit_length, count_below, signed, unsigned
from rfbias.forest.machine.compiled import inline
from rfbias.forest.workspace import RADIX_BITS

POSITION_BITS = 7
SHORT_KEY_BITS = 31 - POSITION_BITS


@inline
def sort_keys(keys: Indices, count: int, order: Indices, sorting: Words, buckets: Indices) -> None:
    """Fill `order` with the positions of keys[:count], ascending. `keys` is overwritten."""
    if count <= 1 << POSITION_BITS:
        _sort_by_counting_smaller(keys, count, order)
    else:
        _sort_by_radix(keys, count, order, sorting, buckets)


@inline
def _sort_by_counting_smaller(keys: Indices, count: int, order: Indices) -> None:
    for position in range(count):
        keys[position] = keys[position] << POSITION_BITS | position
    for lane in range(LANES):
        keys[unsigned(count + lane)] = 0xFFFFFFFF
    for position in range(count):
        smaller = count_below(keys, 0, keys[position])
        start = LANES
        while start < count:
            smaller += count_below(keys, start, keys[position])
            start += LANES
        order[unsigned(smaller)] = position


@inline
def _sort_by_radix(
    keys: Indices, count: int, order: Indices, items: Words, buckets: Indices
) -> None:
    passes = (SHORT_KEY_BITS - 1) // min(bit_length(count), RADIX_BITS) + 1
    width = (SHORT_KEY_BITS - 1) // passes + 1
    digit = (1 << width) - 1
    source, destination = 0, count
    for position in range(count):
        items[position] = signed(keys[position]) << 32 | position
    for step in range(passes):
        shift = 32 + step * width
        for bucket in range(digit + 1):
            buckets[bucket] = 0
        for position in range(count):
            buckets[unsigned(items[unsigned(source + position)] >> shift & digit)] += 1
        filled = destination
        for bucket in range(digit + 1):
            buckets[bucket], filled = filled, filled + buckets[bucket]
        for position in range(count):
            item = items[unsigned(source + position)]
            home = unsigned(item >> shift & digit)
            slot = buckets[home]
            items[slot] = item
            buckets[home] = slot + 1
        source, destination = destination, source
    for position in range(count):
        order[position] = items[unsigned(source + position)]
