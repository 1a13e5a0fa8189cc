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

    def _judge(self, goal: str, is_met: bool) -> str:
        if is_met:
            self._met += 1
        else:
            self._missed.append(self._row)
        return f"{self._kind} {goal}: {'met' if is_met else 'MISSED'}"

    def _judge_margin(self, goal: str, margin: float, noise: float) -> str:
        """A figure that could not be computed has a margin of NaN, and so misses."""
        return self._judge(goal, margin >= 0) + (", but in doubt" if abs(margin) < noise else "")

    def _print(self, label: str, figure: Estimate, unit: str, verdicts: list[str]) -> None:
        value, noise = figure.value, figure.noise
        digits = 3 if unit == "times" and value < 2 else 2 if abs(value) < 100 else 0
        spread = f"± {noise:,.{digits}f}" if noise else ""
        number = f"{value:>11,.{digits}f} {spread:<9}{unit}"
        if math.isnan(value):
            number = "unknown, as its divisor is "
        remarks = ["within the noise"] * figure.is_noise + verdicts
        print(f"  {label:<38}{number:<28}{'; '.join(remarks)}".rstrip(), flush=True)

    def figure(self, label: str, figure: Estimate, unit: str, *, at_least: Optional[float] = None,
               at_most: Optional[float] = None) -> None:
        value, noise = figure.value, figure.noise
        verdicts = []
        if at_least is not None:
            verdicts.append(self._judge_margin(f"at least {at_least}", value - at_least, noise))
        if at_most is not None:
            verdicts.append(self._judge_margin(f"at most {at_most}", at_most - value, noise))
        self._print(label, figure, unit, verdicts)

    def no_more_than_noise(self, label: str, figure: Estimate, unit: str) -> None:
        self._print(label, figure, unit, [self._judge("none", figure.value <= figure.noise)])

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
