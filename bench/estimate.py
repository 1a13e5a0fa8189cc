"""Figures that know how far they can be trusted, on a machine whose speed drifts."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    value: float
    noise: float

    @property
    def is_noise(self) -> bool:
        """It cannot be told from zero."""
        return not abs(self.value) >= self.noise  # so is a NaN

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, math.hypot(self.noise, other.noise))

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.noise * abs(factor))

    def __truediv__(self, other: "Estimate") -> "Estimate":
        if other.value <= other.noise:
            return Estimate(math.nan, math.inf)
        ratio = self.value / other.value
        return Estimate(ratio, math.hypot(self.noise, ratio * other.noise) / other.value)

    def percent_over_one(self) -> "Estimate":
        return Estimate(self.value - 1, self.noise) * 100


def best(values: Iterable[float]) -> Estimate:
    """The least of them. Its noise is how much the runner-up differs."""
    first, *others = sorted(values)
    return Estimate(first, others[0] - first if others else 0)


def median(values: Iterable[float]) -> Estimate:
    """Its noise is half the width of a 95% confidence interval, for any distribution."""
    ordered = sorted(values)
    rank = max(0, int(len(ordered) / 2 - math.sqrt(len(ordered))))
    return Estimate(statistics.median(ordered), (ordered[-1 - rank] - ordered[rank]) / 2)


def fastest_pairs(pairs: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The 4% that were disturbed least. The times of a pair were taken one after the other."""
    return sorted(pairs, key=sum)[:max(1, len(pairs) // 25)]
