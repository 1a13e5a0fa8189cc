"""Prints figures as they are measured, and keeps the score."""

import math
from typing import Optional

from estimate import Estimate


class Report:
    def __init__(self, kind: str) -> None:
        self._kind = kind  # what it calls the bounds that it judges by
        self._row = ""
        self._met = 0
        self._missed: list[str] = []
        self._skipped: list[str] = []

    def begin(self, row: str, title: str) -> None:
        self._row = row
        print(f"\n{row}: {title}", flush=True)

    def skip(self, reason: str) -> None:
        self._skipped.append(self._row)
        print(f"  the rest is skipped: {reason}")

    def _judge(self, side: str, bound: float, margin: float, noise: float) -> str:
        """A figure that could not be computed has a margin of NaN, and so misses."""
        if margin >= 0:
            self._met += 1
        else:
            self._missed.append(self._row)
        doubt = "" if abs(margin) > noise else ", within the noise"
        return f"{self._kind} {side} {bound}: {'met' if margin >= 0 else 'MISSED'}{doubt}"

    def figure(self, label: str, figure: Estimate, unit: str, *, at_least: Optional[float] = None,
               at_most: Optional[float] = None) -> None:
        value, noise = figure.value, figure.noise
        remarks = ["within the noise"] if figure.is_noise else []
        if at_least is not None:
            remarks.append(self._judge("at least", at_least, value - at_least, noise))
        if at_most is not None:
            remarks.append(self._judge("at most", at_most, at_most - value, noise))
        digits = 3 if unit == "times" and value < 2 else 2 if abs(value) < 100 else 0
        number = f"{value:>10,.{digits}f} ± {noise:<7,.{digits}f}{unit}"
        if math.isnan(value):
            number = "   unknown: the divisor is noise "
        print(f"  {label:<38}{number:<28}{'; '.join(remarks)}".rstrip(), flush=True)

    def cheaper(self, ours: Estimate, theirs: Estimate, at_least: Optional[int] = None) -> None:
        if not ours.is_noise:
            self.figure("dscope is cheaper by", theirs / ours, "times", at_least=at_least)
            return
        most = Estimate(abs(ours.value) + ours.noise, 0)
        self.figure("dscope is cheaper by more than", theirs / most, "times", at_least=at_least)

    def summarize(self) -> None:
        if total := self._met + len(self._missed):
            print(f"\n{self._met} of {total} {self._kind}s met")
        for what, rows in ("missed", self._missed), ("not measured", self._skipped):
            if rows:
                print(f"{what}: {' '.join(dict.fromkeys(rows))}")
