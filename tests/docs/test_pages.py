"""Runs the examples of README.md and docs/*.md. `pages.py` says how to mark one as not run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs import pages
from tests.integration.processes import ENVIRONMENT, Server

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DEFAULT_URL = re.compile(r"http://(127\.0\.0\.1|localhost):8400")
ADVICE = "Fix the example, or put <!-- not run: REASON --> on the line above its fence."


def run(script, folder, server=None):
    """As a user whose home is `folder`, and whose `lutlock serve --dev` is `server`."""
    kept = {name: value for name, value in ENVIRONMENT.items() if not re.match("AWS_|XDG_", name)}
    kept |= {"HOME": str(folder), "PATH": f"{Path(sys.executable).parent}:{kept['PATH']}"}
    kept |= {"AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "*"}
    if server:
        kept |= {"LUTLOCK_URL": server.url, "AWS_ENDPOINT_URL": server.url}
        script = DEFAULT_URL.sub(server.url, script)
        (folder / ".local/share").mkdir(parents=True)
        (folder / ".local/share/lutlock").symlink_to(server.data)
        (folder / ".curlrc").write_text("fail-with-body\n")
    return subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=kept,
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if pages.blocks(page.read_text())], ids=lambda page: page.name
)
def test_a_page_runs_as_it_is_written(page, tmp_path, node, openssl):
    # Other pages use the shell function that the API's page defines.
    api = re.search(r"^TOKEN=.*\napi\(\).*\n", (ROOT / "docs/api.md").read_text(), re.MULTILINE)[0]
    script = api + pages.script(pages.blocks(page.read_text()))
    elsewhere = re.findall(
        r"\w+://\S*|\b(?:sudo|docker|lutlock serve)\b", DEFAULT_URL.sub("", script)
    )
    assert not elsewhere, f"An example may reach only the test's server. {ADVICE}"
    with Server(tmp_path, "--device", "none", "--workers", 1) as server:
        ran = run(script, tmp_path, server)
    assert ran.returncode == 0, f"{ran.stdout}\n{ADVICE}"


@pytest.mark.parametrize(
    ("page", "passes"),
    [
        ("```sh\nfalse | true\ntrue\n```", False),
        ("```python\nx = 1\n```\n```python\nassert x == 2\n```\n```sh\ntrue\n```", False),
        ("- In a list:\n  ```sh\n  false\n  ```", False),
        ("<!-- not run: needs a board -->\n```sh\nfalse\n```\n```sh\ntrue\n```", True),
        ("<!-- not run: needs a board -->\n```sh\ntrue\n```\n```sh\nfalse\n```", False),
        ("<!-- file: a.json -->\n```json\n{}\n```\n```sh\nA=a.json\n```\n```sh\nls $A\n```", True),
    ],
)
def test_only_a_mark_excuses_a_block(page, passes, tmp_path):
    assert (run(pages.script(pages.blocks(page)), tmp_path).returncode == 0) == passes


def test_an_unknown_language_is_not_passed_over():
    with pytest.raises(ValueError, match="Line 1"):
        pages.script(pages.blocks("```bash\ntrue\n```"))
