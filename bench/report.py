"""Prints figures as they are measured, and keeps the score of their goals."""

from typing import Optional

# A cost is a difference between two timings, so noise can bring a small one to zero or below.
RESOLUTION_NANOSECONDS = 0.1


class Report:
    def __init__(self) -> None:
        self.goals_met = 0
        self.goals = 0

    def _judge(self, goal: str, met: bool) -> str:
        self.goals += 1
        self.goals_met += met
        return f"{goal}: {'met' if met else 'MISSED'}"

    def _print(self, label: str, value: float, unit: str, verdicts: list[str]) -> None:
        number = f"{value:,.{2 if value < 100 else 0}f}"
        print(f"  {label:<34}{number:>10} {unit:<7}{'; '.join(verdicts)}".rstrip(), flush=True)

    def figure(self, label: str, value: float, unit: str, *, at_least: Optional[float] = None,
               at_most: Optional[float] = None) -> None:
        verdicts = []
        if at_least is not None:
            verdicts.append(self._judge(f"at least {at_least}", value >= at_least))
        if at_most is not None:
            verdicts.append(self._judge(f"at most {at_most}", value <= at_most))
        self._print(label, value, unit, verdicts)

    def cheaper(self, ours: float, theirs: float, *goals: int) -> None:
        ratio = theirs / max(ours, RESOLUTION_NANOSECONDS)
        self._print("dscope is cheaper by", ratio, "times",
                    [self._judge(f"at least {goal}", ratio >= goal) for goal in goals])
