"""The distribution's Squeak VM, a stripped PIE that loads plugins, with the Scratch image."""

from pathlib import Path

import pytest

from .attach import mappings
from .process import wait_until

VM = next(Path("/usr/lib/squeak").glob("*/squeakvm"), None)
IMAGE = Path("/usr/share/scratch/Scratch.image")

needs_squeak = pytest.mark.skipif(not (VM and IMAGE.exists()),
                                  reason="squeak-vm and scratch are not installed")


def command():
    """Headless. It never ends by itself."""
    return [VM, "-plugins", VM.parent, "-vm-display-null", "-vm-sound-null", IMAGE]


def start(box):
    """Returns once the interpreter runs: it is the image that asks for this plugin."""
    vm = box.start(*command())
    wait_until(lambda: any(mapping.path.endswith("/so.ScratchPlugin")
                           for mapping in mappings(vm.pid)), "Scratch to start")
    return vm
