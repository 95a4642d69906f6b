#!/usr/bin/env python3
"""Build small test images from this machine's programs and serve them as a pull-only registry.

Every tag of a name gives the same image, and the repository prefix is ignored, so the tests can
name `busybox` and `debian` as they would on any other cluster. $TEST_IMAGE may name an image that is
served under those two names.
"""

import hashlib
import io
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

OCI = "application/vnd.oci.image."
GNU_TOOLS = """bash cat chmod chown cksum cmp cp cut date dd df diff du env false find grep gzip head id ln ls
md5sum mkdir mkfifo mktemp mv od printf pwd readlink rm rmdir sed seq sha256sum sleep sort stat sync tail
tee test touch tr true truncate uname wc xargs yes""".split()

USERS = {"nonroot": "1001"}

# By path in the image: ("file", host path), ("link", target), ("text", text), ("directory", mode) or
# ("home", its owner's ID).
Image = dict[str, tuple[str, str]]
BASE: Image = {"tmp": ("directory", "1777"), "etc": ("directory", "755"), "root": ("directory", "700")}


def dynamic(tools: list[str]) -> Image:
    image: Image = {"bin/sh": ("link", "dash")}
    for tool in ["dash", *tools]:
        path = shutil.which(tool, path="/usr/bin:/bin") or sys.exit(f"{tool} is not installed")
        image[f"bin/{tool}"] = ("file", path)
        image |= {lib.lstrip("/"): ("file", lib) for lib in libraries(path)}
    return image


def libraries(path: str) -> list[str]:
    return re.findall(r"(/\S+) \(", subprocess.run(["ldd", path], capture_output=True, text=True).stdout)


def postgres() -> Image:
    """The programs know where they were installed, so they keep those paths, which may be in root's home."""
    prefix = Path(shutil.which("postgres") or sys.exit("postgresql is not installed")).parents[1]
    programs = ("initdb", "pg_dump", "pg_isready", "pg_restore", "postgres", "psql")
    code = [f"{prefix}/bin/{name}" for name in programs] + [
        f"{prefix}/lib/dict_snowball.so",
        f"{prefix}/lib/plpgsql.so",
    ]
    paths = code + [os.path.normpath(lib) for path in code for lib in libraries(path)]
    for pattern in ("*.bki", "*.sample", "*.sql", "*.txt", "extension/plpgsql*", "timezonesets/*", "tsearch_data/*"):
        paths += map(str, prefix.glob(f"share/{pattern}"))
    image: Image = {path.lstrip("/"): ("file", path) for path in paths}
    image |= {f"bin/{name}": ("link", f"{prefix}/bin/{name}") for name in programs}
    return image | {"root": ("directory", "755"), "etc/passwd": ("text", "postgres:x:999:999::/tmp:/bin/sh\n")}


def nginx() -> Image:
    """It has no configuration, which the pod's command writes."""
    program = shutil.which("nginx") or sys.exit("nginx is not installed")
    image: Image = {"bin/nginx": ("file", program)} | {lib.lstrip("/"): ("file", lib) for lib in libraries(program)}
    image |= {path: ("directory", "755") for path in ("etc/nginx", "run", "var/lib/nginx", "var/log/nginx")}
    return image | {"etc/passwd": ("text", "nobody:x:99:99::/:\n"), "etc/group": ("text", "nogroup:x:99:\n")}


def rsync() -> Image:
    """It finds its libraries relative to where it was installed."""
    program = shutil.which("rsync") or sys.exit("rsync is not installed")
    paths = [program, *(os.path.normpath(lib) for lib in libraries(program))]
    return {path.lstrip("/"): ("file", path) for path in paths} | {"bin/rsync": ("link", program)}


def python() -> Image:
    """Debian's Python with the byte code that its package compiled, and su for Ansible's `become`."""
    program = Path("/usr/bin/python3").resolve()
    stdlib = Path("/usr/lib", program.name)
    unused = re.compile(
        r"config-|_?test|_xx|distutils|ensurepip|idlelib|lib2to3|pydoc|sitecustomize|tkinter|turtle|venv"
    )
    modules = [
        str(path)
        for path in stdlib.rglob("*")
        if path.suffix in (".py", ".pyc", ".so") and not any(map(unused.match, path.relative_to(stdlib).parts))
    ]
    pam = next(Path(lib).parent for lib in libraries("/bin/su") if "libpam.so" in lib) / "security"
    code = [str(program), f"{pam}/pam_rootok.so", f"{pam}/pam_permit.so", *(m for m in modules if m.endswith(".so"))]
    paths = modules + code + [lib for path in code for lib in libraries(path)]
    return {path.lstrip("/"): ("file", path) for path in paths} | {
        "bin/python3": ("link", str(program)),
        "usr/bin/python3": ("link", program.name),
        "usr/bin/env": ("link", "/bin/env"),
        "etc/pam.d/su": (
            "text",
            "auth required pam_rootok.so\naccount required pam_permit.so\nsession required pam_permit.so\n",
        ),
        "etc/passwd": ("text", "root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/home/app:/bin/sh\n"),
        "etc/group": ("text", "root:x:0:\napp:x:1000:\n"),
        "home/app": ("home", "1000"),
        "var/tmp": ("directory", "1777"),
    }


def toybox() -> Image:
    """Debian's build has no shell, dd, gzip or tr."""
    program = shutil.which("toybox") or sys.exit("toybox is not installed")
    applets = subprocess.check_output([program], text=True).split()
    return dynamic([]) | multicall(program, applets)


def uutils() -> Image:
    """They take the place of GNU's coreutils, as in Ubuntu. find, grep, gzip, sed and tar stay GNU's."""
    program = shutil.which("coreutils") or sys.exit("rust-coreutils is not installed")
    usage = subprocess.run([program], capture_output=True, text=True).stdout
    applets = usage.partition("functions:")[2].replace(",", " ").split()
    return dynamic([*GNU_TOOLS, "tar"]) | multicall(program, applets)


def multicall(program: str, applets: list[str]) -> Image:
    name = Path(program).name
    image: Image = {f"bin/{applet}": ("link", name) for applet in applets} | {f"bin/{name}": ("file", program)}
    return image | {lib.lstrip("/"): ("file", lib) for lib in libraries(program)}


def images() -> dict[str, Image]:
    busybox = shutil.which("busybox") or sys.exit("busybox-static is not installed")
    applets = subprocess.check_output([busybox, "--list"], text=True).split()
    coreutils = [t for t in GNU_TOOLS if t not in ("find", "gzip", "xargs", "diff", "cmp")]
    only_sleep: Image = {"bin/sleep": ("file", busybox)}
    shell = multicall(busybox, applets)
    # The tests' own scripts put these first on their PATH, and so read an outcome with other tools than those on trial.
    for_tests = {f"test/{path}": entry for path, entry in shell.items()}
    all_images = {
        "busybox": shell,
        "postgres": shell | postgres(),
        "nginx": shell | nginx(),
        "rsync": shell | rsync(),
        "debian": dynamic([*GNU_TOOLS, "tar"]),
        "python": dynamic([*GNU_TOOLS, *"basename chgrp dirname setsid su tar whoami".split()]) | python(),
        "nofind": dynamic([*coreutils, "tar"]),
        "notar": dynamic(coreutils),
        "toybox": toybox() | for_tests,
        "uutils": uutils() | for_tests,
        "distroless": only_sleep,
        "nonroot": only_sleep,
        "pause": only_sleep,
    }
    if stand_in := all_images.get(os.environ.get("TEST_IMAGE", "")):
        all_images |= {"busybox": stand_in, "debian": stand_in}
    return all_images


def layer(image: Image) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", dereference=True) as tar:
        for name, (kind, source) in sorted((BASE | image).items()):
            entry = tarfile.TarInfo(name)
            if kind == "file":
                tar.add(os.path.realpath(source), name)
            elif kind == "text":
                entry.size = len(source)
                tar.addfile(entry, io.BytesIO(source.encode()))
            elif kind == "link":
                entry.type, entry.linkname = tarfile.SYMTYPE, source
                tar.addfile(entry)
            elif kind == "home":
                entry.type, entry.mode, entry.uid, entry.gid = tarfile.DIRTYPE, 0o755, int(source), int(source)
                tar.addfile(entry)
            else:
                entry.type, entry.mode = tarfile.DIRTYPE, int(source, 8)
                tar.addfile(entry)
    return out.getvalue()


BLOBS: dict[str, bytes] = {}
MANIFESTS: dict[str, str] = {}


def store(media_type: str, data: bytes) -> dict[str, str | int]:
    digest = "sha256:" + hashlib.sha256(data).hexdigest()
    BLOBS[digest] = data
    return {"mediaType": OCI + media_type, "digest": digest, "size": len(data)}


def publish(name: str, image: Image) -> None:
    rootfs = store("layer.v1.tar", layer(image))
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": ["/bin/sleep", "2147483647"], "User": USERS.get(name, "")},
        "rootfs": {"type": "layers", "diff_ids": [rootfs["digest"]]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": OCI + "manifest.v1+json",
        "config": store("config.v1+json", json.dumps(config).encode()),
        "layers": [rootfs],
    }
    MANIFESTS[name] = str(store("manifest.v1+json", json.dumps(manifest).encode())["digest"])


class Registry(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name, kind, ref = ["", "", *self.path.split("?")[0].split("/")][-3:]
        digest = ref if ref in BLOBS else MANIFESTS.get(name) if kind == "manifests" else None
        if not digest:
            return self.send_error(404)
        self.send_response(200)
        self.send_header(
            "Content-Type", OCI + "manifest.v1+json" if kind == "manifests" else "application/octet-stream"
        )
        self.send_header("Content-Length", str(len(BLOBS[digest])))
        self.send_header("Docker-Content-Digest", digest)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(BLOBS[digest])

    do_HEAD = do_GET


if __name__ == "__main__":
    for image_name, files in images().items():
        publish(image_name, files)
    ThreadingHTTPServer(("127.0.0.1", 5000), Registry).serve_forever()
