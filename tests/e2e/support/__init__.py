"""What the end-to-end tests share."""

from .process import wait_until
from .sandbox import Sandbox
from .stage import CHECKOUT, Stage

__all__ = ["CHECKOUT", "Sandbox", "Stage", "wait_until"]
