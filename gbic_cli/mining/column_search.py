"""Find every largest set of columns in which no row has more zeros than it is allowed.

The problem is NP-hard. It is solved by branch and bound, one size at a time from the largest down. A row's slack is the
number of zeros that it may still take. A vector of such counts is one Python integer with a bit field for each row, so
that one subtraction tests all rows. The top bit of each field is a guard, which is borrowed when the count would fall
below zero.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate, chain, combinations, product
from math import comb, prod
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from gbic_cli.mining.limits import SizeLimit, StepLimit
from gbic_cli.model.types import Ints, Mask

WEIGHT = attrgetter("weight")
# Prices only prune the search, so these four change its speed and never its result.
PRICING_FROM_SETS = 10**7  # With fewer possible sets, the search ends sooner than the pricing would.
PRICING_ROUNDS = 200
STEP_DECAY_ROUNDS = 10  # The subgradient step has halved after this many rounds.
MAX_PRICE = 1000  # Prices are rounded to integers, so that the bound is exact.
# Steps stand in for time, so that a limit is met at the same point on every machine. Opening a branch, or summing
# over one group, takes about this many times as long as testing one group.
SLOW_STEPS = 10

LIMIT_HINT = (
    "Lower the noise, raise the ones that a column needs (limit columns), use the naive method, or raise limit."
)


class AlikeColumns(NamedTuple):
    """Columns that have their zeros in the same rows, and so are interchangeable. `weight` prices those zeros."""

    zeros: int
    weight: int
    columns: list[int]


Choice = tuple[tuple[AlikeColumns, int], ...]


def largest_sets(
    zeros: Mask, row_zeros: Ints, allowed: Callable[[int], int], min_size: int, size_limit: SizeLimit
) -> Iterator[tuple[int, ...]]:
    """Yield every largest set of at least `min_size` columns that can be added to a bicluster.

    `zeros` is columns × rows, and `row_zeros` counts the zeros that each row has already. `allowed(k)` is how many a
    row may have in all once k columns are added.
    """
    steps = StepLimit(size_limit.steps, LIMIT_HINT)
    for size, usable, slack in _possible_sizes(zeros, row_zeros, allowed, min_size):
        search = _BranchAndBound(zeros, usable, slack, size, steps)
        found = False
        for choice in search.choices(size):
            found = True
            count = prod(comb(len(group.columns), taken) for group, taken in choice)
            size_limit.add(count, count * (size + len(row_zeros)), LIMIT_HINT)
            for parts in product(*(combinations(group.columns, taken) for group, taken in choice)):
                yield tuple(chain.from_iterable(parts))
        if found:
            return


def _possible_sizes(
    zeros: Mask, row_zeros: Ints, allowed: Callable[[int], int], min_size: int
) -> Iterator[tuple[int, Ints, Ints]]:
    """Yield the sizes that counting zeros does not rule out, each with its usable columns and the rows' slack."""
    weights = zeros.sum(1)
    order = np.argsort(weights, kind="stable")
    lightest = [0, *np.cumsum(weights[order]).tolist()]
    used, worst = int(row_zeros.sum()), int(row_zeros.max())
    scarcest = int((len(zeros) - zeros.sum(0) - row_zeros).min())
    for size in range(min(len(zeros), scarcest + allowed(len(zeros))), min_size - 1, -1):
        allowance = allowed(size)
        if allowance >= worst and size <= scarcest + allowance and lightest[size] + used <= allowance * len(row_zeros):
            slack = np.minimum(allowance - row_zeros, size)
            yield size, order[~zeros[:, slack == 0][order].any(1)], slack


def _prices(zeros: Mask, slack: Ints, size: int) -> Ints:
    """Give each row a price for a zero, which yields a Lagrangian bound.

    The price of a set's zeros cannot exceed the price of all the slack. That holds for any prices, and it prunes most
    when rows with little slack are dear. Subgradient steps look for such prices.
    """
    prices = np.ones(len(slack))
    if size > 3 and len(slack) and comb(len(zeros), size) > PRICING_FROM_SETS:
        costs = zeros.astype(np.float64)
        for done in range(PRICING_ROUNDS):
            cheapest = np.argpartition(costs @ prices, size - 1)[:size]
            excess = costs[cheapest].sum(0) - slack
            prices *= np.exp(excess / (np.abs(excess).max() + 1) / (1 + done / STEP_DECAY_ROUNDS))
            prices /= prices.max()
    return (prices * MAX_PRICE).astype(np.int64)


class _BranchAndBound:
    """Branch and bound for the sets of one size."""

    def __init__(self, zeros: Mask, usable: Ints, slack: Ints, size: int, steps: StepLimit) -> None:
        self.steps = steps
        tight = zeros[usable].sum(0) > slack  # No other row can run out of slack.
        zeros, slack = zeros[usable][:, tight], slack[tight]
        field = np.min_scalar_type(4 * len(usable) + 2 * int(slack.max(initial=0))).newbyteorder("<")
        self.cost = 1 + len(slack) * field.itemsize // 64
        self.unit = int.from_bytes(np.ones(len(slack), field).tobytes(), "little")
        self.guards = self.unit << 8 * field.itemsize - 1
        self.slack = self.guards + int.from_bytes(slack.astype(field).tobytes(), "little")
        prices = _prices(zeros, slack, size)
        self.total = int(prices @ slack)
        by_zeros: dict[bytes, AlikeColumns] = {}
        vectors, weights = np.ascontiguousarray(zeros, field), (zeros @ prices).tolist()
        for column, vector, weight in zip(usable.tolist(), map(np.ndarray.tobytes, vectors), weights, strict=True):
            if vector not in by_zeros:
                by_zeros[vector] = AlikeColumns(int.from_bytes(vector, "little"), weight, [])
            by_zeros[vector].columns.append(column)
        self.groups = sorted(by_zeros.values(), key=WEIGHT)

    def choices(self, size: int) -> Iterator[Choice]:
        """Yield each solution as the number of columns to take from each group.

        The stack is explicit, since a set can span thousands of groups.
        """
        stack = [self._branches(self.groups, self.slack, self.total, size, ())]
        while stack:
            branch = next(stack[-1], None)
            if branch is None:
                stack.pop()
            elif branch[3]:
                stack.append(self._branches(*branch))
            else:
                yield branch[4]

    def _branches(
        self, groups: list[AlikeColumns], slack: int, total: int, need: int, chosen: Choice
    ) -> Iterator[tuple[list[AlikeColumns], int, int, int, Choice]]:
        """Yield each way to take some columns of one group and none of the groups before it."""
        guards, unit = self.guards, self.unit
        self.steps.spend(self.cost * (len(groups) + SLOW_STEPS))
        groups = [group for group in groups if (slack - group.zeros) & guards == guards]
        if need == 1:
            yield from (([], 0, 0, 0, (*chosen, (group, 1))) for group in groups)
            return
        self.steps.spend(self.cost * SLOW_STEPS * len(groups))
        weights = [0, *accumulate(group.weight for group in groups for _ in group.columns)]
        if need >= len(weights):
            return
        del groups[bisect_right(groups, total - weights[need - 1], key=WEIGHT) :]
        # What is left of each row's slack if the columns with a one in that row are taken first.
        spare = slack - need * unit + sum((unit - group.zeros) * len(group.columns) for group in groups)
        passed = 0
        for position, group in enumerate(groups, 1):
            if passed + need >= len(weights) or weights[passed + need] - weights[passed] > total:
                return
            if spare & guards != guards:
                return
            rest, left = groups[position:], slack
            for taken in range(1, min(need, len(group.columns)) + 1):
                left -= group.zeros
                if left & guards != guards:
                    break
                yield rest, left, total - taken * group.weight, need - taken, (*chosen, (group, taken))
            passed += len(group.columns)
            spare -= (unit - group.zeros) * len(group.columns)
