"""The command that checks written datasets."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.cli.terminal import progress, say
from gbic_cli.model.errors import GbicError
from gbic_cli.model.text import counted

if TYPE_CHECKING:
    from gbic_cli.verification.verdict import Verdict

MAX_SHOWN = 10  # One cause can give thousands of faults, and --json lists them all.

PATH_HELP = "A suite's folder or any tree of them, a manifest.json, a dataset's folder, or any one of its files."


def verify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help=PATH_HELP, show_default=False)],
    as_json: options.AsJson = False,
    jobs: options.Jobs = None,
) -> None:
    """Re-read datasets, gbic's or G-Bic's, and check them against their truth.

    It prints a line for each fault, and exits 1 if there is one. It changes no file.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The cores go to datasets, and starting threads takes time.
    from gbic_cli.verification.batches import verify_found
    from gbic_cli.verification.discovery import DatasetFinder

    search = DatasetFinder(paths)
    with progress("Verifying") as show:
        verdicts = verify_found(search, options.workers_of(jobs), show)
    notes = [remark for remark in search.findings if not remark.is_fault]
    notes += [note for verdict in verdicts for note in verdict.notes]
    for note in notes[:MAX_SHOWN]:
        say(f"note: {note}")
    if len(notes) > MAX_SHOWN:
        say(f"and {counted(len(notes) - MAX_SHOWN, 'more note')}")
    if as_json:
        print("[\n" + ",\n".join(json.dumps(_as_object(verdict)) for verdict in verdicts) + "\n]")
    for verdict in () if as_json else verdicts:
        for fault in verdict.faults[:MAX_SHOWN]:
            print(fault)
        if len(verdict.faults) > MAX_SHOWN:
            print(f"{verdict.dataset}: and {counted(len(verdict.faults) - MAX_SHOWN, 'more fault')}; --json lists them")
    datasets = counted(len(search.datasets), "dataset")
    manifests = sum(remark.is_fault for remark in search.findings)
    if failed := sum(not verdict.sound for verdict in verdicts):
        besides = f", and {counted(manifests, 'manifest')}" if manifests else ""
        raise GbicError(f"{failed - manifests} of {datasets} failed{besides}")
    if not as_json:
        unhashed = sum(not verdict.hashed for verdict in verdicts)
        print(f"{datasets} sound ({unhashed} without recorded hashes)" if unhashed else f"{datasets} sound")


def _as_object(verdict: "Verdict") -> dict[str, object]:
    remarks = {
        key: [{"file": remark.file.as_posix(), "message": remark.message} for remark in listed]
        for key, listed in (("faults", verdict.faults), ("notes", verdict.notes))
    }
    return {"dataset": verdict.dataset.as_posix(), "sound": verdict.sound, "hashed": verdict.hashed, **remarks}
