"""The examples in a Markdown page, as one shell script.

Every `sh`, `python` and `js` block runs, in the page's order. Shell blocks share one shell, and
Python or JavaScript blocks with no other kind between them are one program. A comment on the line
above a fence changes that:

    <!-- not run: needs a board -->     it is skipped, for the reason given
    <!-- file: peer.mjs -->             it is saved under that name, for a later block
"""

import re
import textwrap
from itertools import groupby
from typing import NamedTuple

PROGRAMS = {"sh": None, "python": "python example.py", "js": "node example.mjs"}
DATA = {"", "text", "json", "yaml", "toml", "ini", "systemverilog", "mermaid"}

_BLOCK = re.compile(
    r"(?:<!-- (?:not run: (?P<reason>\S.*?)|file: (?P<file>[\w.]+)) -->\n+)?"
    r"^ *```(?P<language>\w*)[^\n]*\n(?P<code>(?s:.*?))^ *```$",
    re.MULTILINE,
)


class Block(NamedTuple):
    line: int
    language: str
    code: str
    file: str | None


def blocks(page):
    """All but data and those that are marked as not run, so a misspelt language is among them."""
    return [
        Block(
            page.count("\n", 0, found.start("code")),
            found["language"],
            textwrap.dedent(found["code"]),
            found["file"],
        )
        for found in _BLOCK.finditer(page)
        if not found["reason"] and (found["file"] or found["language"] not in DATA)
    ]


def script(blocks):
    lines = ["set -euo pipefail", "shopt -s inherit_errexit"]
    for (language, file), run in groupby(blocks, lambda block: (block.language, block.file)):
        run = list(run)
        code = "".join(block.code for block in run)
        lines.append(f"echo '--- from line {run[0].line}'")
        if not file and language not in PROGRAMS:
            raise ValueError(f"Line {run[0].line}: use one of {[*PROGRAMS]}, or mark it as not run")
        if file or (program := PROGRAMS[language]):
            name = file or program.split()[-1]
            code = f"cat > {name} <<'END OF BLOCK'\n{code}END OF BLOCK\n{'' if file else program}"
        lines.append(code)
    return "\n".join(lines)
