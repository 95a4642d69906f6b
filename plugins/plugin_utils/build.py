"""Builds the executables that an installation lacks, as one from a git URL lacks all, into the controller's cache."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from .cache import SHARED_BASES, Cache, UnavailableError, locked

ROOT = Path(__file__).resolve().parents[2]
MODULES = ("k8s_cp", "k8s_drain", "k8s_exec")
TIMEOUT_MINUTES = 30
# With the Makefile's flags and settings, the result is the same as in the archives.
FLAGS = ("-trimpath", "-buildvcs=false", "-ldflags=-s -w")
SETTINGS = {"CGO_ENABLED": "0", "GOFLAGS": "-mod=readonly", "GOWORK": "off", "GOAMD64": "v1", "GOARM64": "v8.0"}
ARCHIVE_SUFFIXES = {
    "linux_amd64": "",
    "linux_arm64": "-all-platforms",
    "darwin_amd64": "-all-platforms",
    "darwin_arm64": "-all-platforms",
}


def ensure_built(module: str, platform: str, announce: Callable[[str], None]) -> Path:
    """Return the executable, after building it unless that has been done for these sources."""
    suffix = f"{platform}-{source_digest()}"
    try:
        cache = Cache(local_shell, module, SHARED_BASES)
    except UnavailableError as error:
        raise missing_executables(platform, f"the controller has no place to build them into: {error}") from error
    path = Path(cache.path(f"{module}-{suffix}"))
    if cache.sizes.get(path.name):
        return path
    lock_file = Path(cache.path(f"build-{platform}.lock"))
    written = lock_file.stat().st_mtime_ns if lock_file.exists() else 0
    with locked(str(lock_file)) as lock:
        if path.exists() and path.stat().st_size:
            return path
        # The forks that waited share a failure. Each would otherwise take its turn to fail, which can take minutes.
        lock.seek(0)
        failure = lock.read() if lock_file.stat().st_mtime_ns != written else ""
        if failure:
            raise UnavailableError(failure)
        lock.truncate(0)
        try:
            with tempfile.TemporaryDirectory() as directory:
                compile_into(directory, platform, announce)
                for name in MODULES:
                    cache.store(f"{directory}/{name}", f"{name}-{suffix}")
        except UnavailableError as error:
            lock.write(str(error))
            raise
    return path


def source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in ("go.*", "internal/**/*", "modules/**/*") for path in ROOT.glob(pattern)):
        if path.is_file():
            digest.update(os.fsencode(path.relative_to(ROOT)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:32]


def compile_into(directory: str, platform: str, announce: Callable[[str], None]) -> None:
    go = shutil.which("go")
    if not go:
        raise missing_executables(platform, "the controller has no Go on its PATH to build them.")
    announce(f"ferry.kube: building its executables for {platform}. This happens once, and can take a few minutes.")
    system, _separator, architecture = platform.partition("_")
    try:
        subprocess.run(
            [go, "build", *FLAGS, "-o", f"{directory}/", *(f"./modules/{name}" for name in MODULES)],
            cwd=ROOT,
            env=os.environ | SETTINGS | {"GOOS": system, "GOARCH": architecture},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=TIMEOUT_MINUTES * 60,
            check=True,
        )
    except subprocess.TimeoutExpired as error:
        raise missing_executables(platform, f"Go has not built them in {TIMEOUT_MINUTES} minutes.") from error
    except subprocess.CalledProcessError as error:
        errors = [line for line in error.stderr.splitlines() if not line.startswith("go: downloading")]
        raise missing_executables(platform, f"Go could not build them: {' '.join(errors[:5]) or error}.") from error


def missing_executables(platform: str, cause: str) -> UnavailableError:
    if platform in ARCHIVE_SUFFIXES:
        archive = f"ferry-kube-{version()}{ARCHIVE_SUFFIXES[platform]}.tar.gz"
        advice = f"The release's archive {archive} has them: ansible-galaxy collection install --force {archive}"
    else:
        advice = "No archive has them, but the task can be delegated to Linux or macOS on amd64 or arm64."
    return UnavailableError(f"this installation has no executables for {platform}, and {cause} {advice}")


def version() -> str:
    manifest = ROOT / "MANIFEST.json"  # a plain clone has none
    return str(json.loads(manifest.read_bytes())["collection_info"]["version"]) if manifest.exists() else "VERSION"


def local_shell(line: str) -> tuple[int, str, str]:
    done = subprocess.run(
        line, shell=True, stdin=subprocess.DEVNULL, capture_output=True, errors="surrogateescape", check=False
    )
    return done.returncode, done.stdout, done.stderr
