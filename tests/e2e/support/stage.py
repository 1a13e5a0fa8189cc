"""The directory, readable by anyone, that holds dscope and the programs to be traced.

The tests' user may have no right to enter the checkout.
"""

import contextlib
import fcntl
import hashlib
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from .process import ENVIRONMENT

CHECKOUT = Path(__file__).resolve().parents[3]
PROGRAMS = CHECKOUT / "tests/e2e/programs"
DEFAULT_COMPILERS = {".c": "gcc -O2", ".S": "gcc", ".cc": "g++ -O2", ".rs": "rustc -O",
                     ".go": "go build"}


class Stage:
    def __init__(self, root):
        self.root = root
        self.dscope = root / "dscope"
        self.library = root / "libdscope.so.1"

    @classmethod
    def create(cls, binary):
        stage = cls(Path(tempfile.mkdtemp(prefix="dscope-")).resolve())
        shutil.copyfile(binary, stage.dscope)
        for path in (stage.root, stage.dscope):
            path.chmod(0o755)
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(binary.with_name(stage.library.name), stage.library)
            stage.library.chmod(0o755)
        return stage

    def build(self, source, compiler=None, *, name=None, link=()):
        """Compiles a file of programs/ with a compiler and its flags, given as one string."""
        source = PROGRAMS / source
        command = shlex.split(compiler or DEFAULT_COMPILERS[source.suffix])
        inputs = [source, *link]
        if source.suffix not in (".rs", ".go"):
            inputs += ["-D_GNU_SOURCE", "-pthread"]
        folder = self.root / hashlib.sha256(repr(command + inputs).encode()).hexdigest()[:12]
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
        program = folder / (name or source.stem)
        # Another worker may want the same program at the same time.
        with open(folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                subprocess.run([*command, "-o", program, *inputs], check=True, umask=0o022,
                               env={**ENVIRONMENT, "GOCACHE": self.root / "go"})
        return program
