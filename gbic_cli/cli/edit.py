"""The command that opens a spec in a form."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.model.errors import InputError

STARTER = Path(__file__).with_name("starter.yaml")
GENERATE = (sys.executable, "-P", "-m", "gbic_cli", "generate")  # With -P, nothing is imported from the user's folder.


def edit(
    spec: Annotated[
        str, typer.Argument(metavar="[SPEC]", help="A spec's file, a new file's name, or a shipped spec to copy.")
    ] = "study.yaml",
    out: options.Out = options.OUT,
) -> None:
    """Fill in a spec in a form, with its faults and a heatmap in view."""
    from gbic_cli.editor.draft import Draft
    from gbic_cli.spec.sources import SUFFIXES, find_sources
    from gbic_cli.suite.loading import is_remake

    path = Path(spec)
    try:
        source, *others = find_sources(spec)
    except InputError:
        if path.suffix.lower() not in SUFFIXES or path.exists():
            raise
        draft = Draft(STARTER, path)
    else:
        assert source.path
        if others:
            raise InputError(f"{spec} holds {len(others) + 1} specs. Name one, such as {source.shown}")
        if is_remake(source):
            raise InputError(f"{spec} is a dataset's truth. Name the spec that made it")
        copy = source.shipped_name and Path(f"{source.shipped_name.replace('/', '-')}.yaml")
        draft = Draft(source.path, copy or source.path)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("the form needs a terminal. Over SSH, use `ssh -t`; in a script, use `gbic init` and --set")
    from gbic_cli.editor.form import Editor

    (editor := Editor(draft, out, GENERATE)).run()
    raise typer.Exit(editor.return_code or 0)
