"""The distribution's source packages, fetched once into a cache outside the project.

apt gets a source list and a state of its own, so this needs no privilege and changes nothing
of the machine's.
"""

import fcntl
import functools
import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

RELEASE = platform.freedesktop_os_release().get("VERSION_CODENAME", "unnamed")
CACHE = Path(os.environ.get("DSCOPE_SOURCES", Path.home() / ".cache/dscope/sources")) / RELEASE


def as_source_list(text):
    """A list of binary repositories, in either of apt's formats, as one of their sources."""
    text = re.sub(r"(?m)^[ \t]*deb(?=[ \t])", "deb-src", text)
    return re.sub(r"(?mi)^Types:.*", "Types: deb-src", text)


def machine_lists():
    settings = subprocess.check_output(
        ["apt-config", "shell", "main", "Dir::Etc::sourcelist/f",
         "parts", "Dir::Etc::sourceparts/d"], text=True)
    main, parts = map(Path, re.findall("='(.*)'", settings))
    return filter(Path.is_file, [main, *parts.glob("*.list"), *parts.glob("*.sources")])


def apt(program, *arguments, directory=CACHE):
    options = {"Etc::sourcelist": os.devnull, "Etc::sourceparts": CACHE / "apt/sources",
               "State::lists": CACHE / "apt/lists", "Cache": CACHE / "apt"}
    return subprocess.run(
        [program, *(f"-oDir::{name}={value}" for name, value in options.items()), *arguments],
        cwd=directory, capture_output=True, text=True)


@functools.cache
def update_index():
    for folder in ("apt/sources", "apt/lists/partial"):
        (CACHE / folder).mkdir(parents=True, exist_ok=True)
    for stale in (CACHE / "apt/sources").iterdir():
        stale.unlink()
    for number, path in enumerate(machine_lists()):
        (CACHE / f"apt/sources/{number}{path.suffix}").write_text(as_source_list(path.read_text()))
    return apt("apt-get", "update", "--error-on=any")


def download(package):
    # A third party's repository may have no sources, which is no reason to stop.
    update = update_index()
    versions = re.findall(rf"(?m)^ *{re.escape(package)} \| +(\S+) \|.* Sources$",
                          apt("apt-cache", "madison", package).stdout)
    if not versions:
        assert update.returncode == 0, update.stderr
        pytest.skip(f"this distribution has no source package {package}")
    # A mirror may list a version before it has the files, and any version will do.
    for version in versions:
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            result = apt("apt-get", "source", "--download-only", "--tar-only", "--only-source",
                         f"{package}={version}", directory=folder)
            if result.returncode == 0:
                [archive] = Path(folder).glob("*.orig.tar.*[z2t]")
                archive.rename(CACHE / f"{package}.tar")
                return
    pytest.fail(f"could not fetch {package}:\n{result.stderr}")


def unpack(package, directory, *selection):
    """Unpacks the package's upstream archive, or what tar's options and patterns select of it."""
    archive = CACHE / f"{package}.tar"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not archive.exists():
            download(package)
    subprocess.run(["tar", "--extract", "--file", archive, "--strip-components=1",
                    "--no-same-owner", "--no-same-permissions", "--wildcards",
                    "--no-wildcards-match-slash", *selection],
                   cwd=directory, check=True, umask=0o022)
