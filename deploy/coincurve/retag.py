"""A build backend that installs coincurve's own wheel on Python 3.14 and later.

Its newest release has no wheel after 3.13, and its source does not build with today's cffi. But its
own module keeps to the stable ABI, and so runs unchanged under a new name. The wheel's copy of cffi
does not, and gives way to the installed one.

Delete this folder once coincurve has a release for the Python of `.python-version`.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_HASHES = Path(__file__).with_name("wheels.txt")
_FORWARDING = "from _cffi_backend import _init_cffi_1_0_external_module\n"


def build_wheel(wheel_directory: str, *_: object, **__: object) -> str:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        wanted = "--require-hashes", "--only-binary=:all:", "--python-version=3.13", "-r", _HASHES
        _run("pip", "download", *wanted, "--dest", scratch)
        [published] = scratch.glob("*.whl")
        _run("wheel", "unpack", published, "--dest", scratch)
        [package] = scratch.glob("*/coincurve")
        [module] = package.glob("_libsecp256k1.*.so")
        module.rename(package / "_libsecp256k1.abi3.so")
        [copy_of_cffi] = package.glob("_cffi_backend.*.so")
        copy_of_cffi.unlink()
        (package / "_cffi_backend.py").write_text(_FORWARDING)
        _run("wheel", "pack", package.parent, "--dest-dir", package.parent)
        _run("wheel", "tags", "--abi-tag=abi3", "--remove", *package.parent.glob("*.whl"))
        [retagged] = package.parent.glob("*.whl")
        shutil.move(retagged, wheel_directory)
    return retagged.name


def _run(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)
