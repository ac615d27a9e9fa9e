"""Every sh and python block of the manual runs, in order, in an empty folder.

A block that starts with `# name` is a file. An `output` block shows paragraphs of what the block before it prints.
Starting Python would take most of the time, so the python blocks, and each `gbic` in an sh block, run in this process.
"""

import io
import os
import re
import runpy
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest

from gbic_cli.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
FILE_NAME = re.compile(r"# (Makefile|[\w-]+\.\w+)\n")
# This `gbic` sends its folder and its words to the test, and passes on what the test's own run of them gave.
SHELL = r"""
set -euo pipefail
exec 3>&1 4<&0 >"$0/printed" 2>&1 </dev/null
gbic() {
    { printf '%s\0' "$PWD" "$@"; echo; } >&3
    read -r status <&4
    cat "$0/err" >&2
    cat "$0/out"
    return "$status"
}
"""


def run_sh(text):
    with TemporaryDirectory() as name:
        with subprocess.Popen(["bash", "-c", SHELL + text, name], stdin=PIPE, stdout=PIPE, text=True) as shell:
            for request in shell.stdout:
                folder, *words, _ = request.split("\0")
                with (
                    Path(name, "out").open("w", encoding="utf-8") as out,
                    Path(name, "err").open("w", encoding="utf-8") as err,
                    redirect_stdout(out),
                    redirect_stderr(err),
                    chdir(folder),
                    patch("sys.argv", ["gbic", *words]),
                    pytest.raises(SystemExit) as stop,
                ):
                    main()
                print(stop.value.code or 0, file=shell.stdin, flush=True)
        printed = Path(name, "printed").read_text("utf-8")
    assert shell.returncode == 0, text + printed
    return printed


def run_python(text):
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed), patch("sys.path", ["", *sys.path]):
        exec(text, {"__name__": "__main__"})
    return printed.getvalue()


RUNNERS = {"sh": run_sh, "python": run_python}


def blocks(page):
    return FENCE.findall(page.read_text("utf-8"))


def without_times(text):
    """Drop a table's last column if it is `seconds`, which differ from run to run."""
    return re.sub(r"(?m)^.* seconds\n(.+\n)*", lambda table: re.sub(r" +\S+\n", "\n", table[0]), text)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(kind in RUNNERS for kind, _ in blocks(page))], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.startswith("MAKE")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    printed = ""
    for kind, text in blocks(page):
        if named := FILE_NAME.match(text):
            (tmp_path / named[1]).write_text(text, encoding="utf-8")
        elif kind in RUNNERS:
            with chdir(tmp_path), patch.dict(os.environ, env, clear=True):
                printed = RUNNERS[kind](text)
        elif kind == "output":
            for paragraph in without_times(text).split("\n\n"):
                assert paragraph in without_times(printed), f"{page.name} shows\n{paragraph}\nand it prints\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    def prose(path):
        return FENCE.sub("", path.read_text("utf-8"))

    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / (name or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_spec_reference_follows_the_schema():
    script = runpy.run_path(str(ROOT / "docs/write_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "run `make reference`"


def test_the_architecture_names_files_and_names_that_exist():
    def located(path):
        return ROOT / path if path.startswith(("docs/", "tests/", "schemas/")) else ROOT / "gbic_cli" / path

    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    assert [
        path for path in re.findall(r"`(\w+/[\w/.]*)`", text) if path != "gbic_cli/" and not located(path).exists()
    ] == []
    for name, path in re.findall(r"`(\w+)`\s+in\s+`([\w/.]+\.(?:py|json))`", text):
        assert re.search(rf"\b{name}\b", located(path).read_text("utf-8")), (name, path)
