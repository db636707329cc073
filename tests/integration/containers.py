"""Two places to run a compose service's command without a Docker engine.

`Host` runs it here, with the Dockerfile's settings and each volume's path replaced by a folder.
`Image` runs it in the real image, as its own user, with buildah.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.integration.processes import ENVIRONMENT, LUTLOCK

CHECKOUT = Path(__file__).resolve().parents[2]
DOCKERFILE = CHECKOUT / "deploy" / "Dockerfile"


class Host:
    def __init__(self):
        text = DOCKERFILE.read_text()
        self.entrypoint, self.cmd, self.healthcheck = (
            json.loads(re.search(rf"^{word} (\[.*\])$", text, re.MULTILINE)[1])
            for word in ("ENTRYPOINT", "CMD", "HEALTHCHECK .* CMD")
        )
        self._variables = dict(re.findall(r"(LUTLOCK_\w+)=(\S+)", text))
        self.uid = os.geteuid()

    def prepare(self, volume):
        volume.mkdir(0o700)

    def command(self, arguments, variables, mounts):
        def moved(text):
            for target, folder in (mounts | {"/opt/lutlock": DOCKERFILE.parent}).items():
                text = text.replace(target, str(folder))
            return text

        own = {name: moved(value) for name, value in (self._variables | variables).items()}
        path = os.pathsep.join([str(LUTLOCK.parent), *os.get_exec_path()])
        return {"args": list(map(moved, arguments)), "env": ENVIRONMENT | own | {"PATH": path}}


class Image:
    def __init__(self, buildah, name):
        self._buildah = buildah
        config = json.loads(buildah("inspect", "--type=image", name))["Docker"]["config"]
        self.entrypoint, self.cmd = config["Entrypoint"], config["Cmd"]
        self.healthcheck = config["Healthcheck"]["Test"][1:]
        self.uid = int(config["User"].partition(":")[0])
        self._container = buildah("from", "--pull-never", name)

    def prepare(self, volume):
        """As Docker does, a new volume takes the owner and mode of its place in the image."""
        place = Path(self._buildah("mount", self._container), "var/lib/lutlock").stat()
        volume.mkdir(place.st_mode & 0o777)
        os.chown(volume, place.st_uid, place.st_gid)

    def command(self, arguments, variables, mounts):
        options = [f"--env={name}={value}" for name, value in variables.items()]
        options += [f"--volume={folder}:{target}" for target, folder in mounts.items()]
        run = ["run", "--isolation=chroot", *options, self._container, "--"]
        return {"args": [*self._buildah.command, *run, *arguments]}

    def remove(self):
        self._buildah("rm", self._container)


class Buildah:
    """It keeps all that it makes in one folder, and needs root but no registry."""

    def __init__(self, folder):
        self._folder = folder
        places = [f"--root={folder}/storage", f"--runroot={folder}/run"]
        self.command = ["buildah", *places, "--storage-driver=vfs"]

    def __call__(self, *arguments):
        return subprocess.check_output([*self.command, *map(str, arguments)], text=True).strip()

    def build(self, target):
        options = ["--format=docker", "--isolation=chroot", "--pull-never", "--layers"]
        options += [f"--build-arg=BASE={self._base()}", f"--tag={target}", f"--file={DOCKERFILE}"]
        options += ["--target=simulator"] * (target == "simulator")  # The other is the default.
        subprocess.run([*self.command, "bud", *options, CHECKOUT], check=True)
        return Image(self, target)

    def _base(self):
        """Debian and conda-forge's Python, trusting the same mirrors as this machine."""
        name, root = "localhost/bookworm", self._folder / "base"
        if name not in self("images", "--format={{.Name}}").split():
            if not root.exists():
                debian = "--variant=minbase", "--include=ca-certificates", "bookworm", root
                subprocess.run(["debootstrap", *debian], check=True)
                python = f"python={(CHECKOUT / '.python-version').read_text().strip()}", "pip"
                prefix = "--prefix", root / "opt/python", "--relocate-prefix", "/opt/python"
                conda = "micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge"
                subprocess.run([*conda, *prefix, *python], check=True)
            local = "usr/local/share/ca-certificates"
            if Path("/", local).is_dir():
                shutil.copytree(Path("/", local), root / local, dirs_exist_ok=True)
                subprocess.run(["chroot", root, "update-ca-certificates"], check=True)
            container = self("from", "scratch")
            self("add", container, root, "/")
            self("config", "--env=PATH=/opt/python/bin:/usr/sbin:/usr/bin:/sbin:/bin", container)
            self("config", "--env=PIP_CERT=/etc/ssl/certs/ca-certificates.crt", container)
            self("commit", "--rm", "--format=docker", container, name)
        return name
