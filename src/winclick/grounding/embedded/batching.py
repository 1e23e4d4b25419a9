"""Batches of items of unequal length, with little padding and few distinct shapes."""

from collections.abc import Iterator, Sequence


def by_length(lengths: Sequence[int], budget: int, step: int) -> Iterator[tuple[list[int], int]]:
    """Yields indices and their padded length, a multiple of `step`. A batch holds about `budget` in all."""
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    start = 0
    while start < len(order):
        padded = -(-lengths[order[start]] // step) * step
        batch = [i for i in order[start : start + max(1, budget // padded)] if lengths[i] > 0.7 * padded - step]
        yield batch, padded
        start += len(batch)
