"""`gbic run`."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.cli.generate import tell_outcome
from gbic_cli.cli.terminal import complain, progress, say
from gbic_cli.model.errors import GbicError
from gbic_cli.model.text import counted

if TYPE_CHECKING:
    from gbic_cli.runtime.workers import Workers
    from gbic_cli.study.study import Study

REPORT = "report.html"

Measure = Annotated[
    str | None, typer.Option(help="The measure that the summary shows and ranks by.", show_default="ce_similarity")
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="AXIS=LEVEL", help="Keep the runs at this level, at replicate=N or of algorithm=NAME."),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that you edited, and datasets that other settings would change.")
]
Prune = Annotated[bool, typer.Option("--prune", help="Remove the datasets and runs that the spec no longer holds.")]


def run(
    spec: options.Spec,
    out: options.Out = options.OUT,
    jobs: options.Jobs = None,
    measure: Measure = None,
    retry: Annotated[bool, typer.Option("--retry", help="Make the runs that failed or passed a limit again.")] = False,
    report: Annotated[bool, typer.Option(help=f"Write {REPORT} beside the results.")] = True,
    overrides: options.Overrides = None,
    only: Only = None,
    shard: options.Shard = None,
    scheduler: options.Scheduler = None,
    force: Force = False,
    prune: Prune = False,
) -> None:
    """Generate a spec's datasets, run its algorithms on each, and score them in results.tsv.

    Only what is missing or has changed is run. The exit status is 1 if a run failed, or passed one of its limits.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads
    from gbic_cli.study.workflow import Listener, RunOptions, run_studies
    from gbic_cli.suite.loading import load_plans

    plans = load_plans([spec], overrides or (), force, check_sizes=False, may_list_datasets=True)
    workers, failures = options.workers_of(jobs, scheduler), 0
    chosen = RunOptions(out, workers, measure, only or (), shard, retry, force, prune)
    for result in run_studies(plans, chosen, Listener(say, complain, progress, lambda done: tell_outcome(done, prune))):
        if lines := list(result.lines()):
            print(*lines, sep="\n", flush=True)
        failures += result.failures
        is_partial_shard = shard and result.finished < result.study.size
        _report(result.study, workers, wanted=report and bool(result.finished) and not is_partial_shard)
    if failures:
        raise GbicError(f"{counted(failures, 'run')} failed or timed out, and scored 0. --retry makes them again")


def _report(study: "Study", workers: "Workers", wanted: bool) -> None:
    """Draw the report if it is wanted and the results have changed, and otherwise say how it stands."""
    from gbic_cli.formats.safe_write import keep_aside
    from gbic_cli.reports.files import is_current
    from gbic_cli.study.workflow import kept_message

    page = study.folder / REPORT
    if is_current(page, study.folder):
        if wanted:
            say(f"{page} is up to date")
    elif wanted:
        from gbic_cli.api.reporting import report

        if not (study.force and page.is_file()) and (kept := keep_aside(page)):
            complain(kept_message(kept))
        say(f"Wrote {report(study.folder, page, jobs=workers.count, force=study.force)}")
    elif page.exists():
        say(f"{page} shows earlier results")
