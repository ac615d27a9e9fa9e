"""Generating suites: first refusing what would fail or lose data, then writing what is missing or out of date."""

import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from gbic_cli.formats.matrices.registry import require_extras
from gbic_cli.formats.stored import MANIFEST
from gbic_cli.model.errors import InputError
from gbic_cli.model.record import Record
from gbic_cli.model.text import in_units
from gbic_cli.model.types import Progress, no_progress
from gbic_cli.runtime.dask import remove_dead_probes
from gbic_cli.runtime.workers import Workers, map_in_threads
from gbic_cli.spec.plan import Plan, Planned
from gbic_cli.suite.conflicts import adopt, prune_orphans, refuse_conflicts
from gbic_cli.suite.job import Job, Repair, clean_up, run_batch, run_job
from gbic_cli.suite.scheduling import schedule
from gbic_cli.suite.tree import Tree


class Outcome(Record):
    """What generating did to one suite's folder.

    Of the datasets, `written` were made, `replaced` of those in place of other settings, and `up_to_date` were left.
    `orphans` are the ids of those that the plan no longer holds, and `not_pruned` their folders that stay because
    they hold other files.
    """

    folder: Path
    written: int
    replaced: int
    up_to_date: int
    orphans: Sequence[str]
    not_pruned: Sequence[Path]
    repairs: Sequence[Repair]


def generate_suites(
    plans: Sequence[Plan],
    chosen: Sequence[Sequence[Planned]],
    out: Path,
    workers: Workers,
    force: bool = False,
    prune: bool = False,
    progress: Progress = no_progress,
) -> list[Outcome]:
    """Bring each plan's `chosen` datasets up to date below `out`. Nothing is written unless all of them can be."""
    _refuse_shared_names(plans)
    require_extras(kind for plan in plans for kind in plan.formats)
    suites = [(Tree(plan, out), datasets) for plan, datasets in zip(plans, chosen, strict=True)]
    _refuse_full_disk(out, sum(tree.bytes_to_add(each) for tree, datasets in suites for each in datasets))
    for tree, datasets in suites:
        tree.plan.check_sizes()
        if not force:
            refuse_conflicts(tree, datasets)

    pending = [_pending(tree, datasets, workers.count) for tree, datasets in suites]
    jobs = list(chain.from_iterable(pending))
    not_pruned = []
    for tree, _ in suites:
        tree.clean_up()
        if force:
            adopt(tree)
        not_pruned.append(prune_orphans(tree) if prune else [])
    remove_dead_probes(out)
    try:
        repairs = _run(jobs, workers, out, progress)
    except BaseException:
        for job in jobs:
            clean_up(job.folder, job.names.values())
        for tree, _ in suites:
            with suppress(OSError):  # The first failure is the one to tell.
                tree.write_manifest()
        raise
    outcomes = []
    for (tree, datasets), written, remaining in zip(suites, map(len, pending), not_pruned, strict=True):
        repaired = _repairs_in(tree.folder, repairs)
        kept = tree.write_manifest()
        if kept or (datasets and not written and not tree.listed):
            repaired.append(Repair(tree.folder / MANIFEST, kept))
        replaced, up_to_date = sum(map(tree.is_outdated, datasets)), len(datasets) - written
        outcomes.append(Outcome(tree.folder, written, replaced, up_to_date, tree.orphans, remaining, repaired))
    return outcomes


def _refuse_shared_names(plans: Sequence[Plan]) -> None:
    named: dict[str, Plan] = {}
    for plan in plans:
        if (other := named.setdefault(plan.name.lower(), plan)) is not plan:
            both = f"{other.source.shown} and {plan.source.shown}"
            raise InputError(
                f"{both} are both named {plan.name}, so they would share a folder. Give one its own `name`"
            )


def _refuse_full_disk(out: Path, needed: int) -> None:
    free = shutil.disk_usage(
        next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    ).free
    if needed > free:
        raise InputError(
            f"{out}: the datasets need about {in_units(needed)}, and the disk has {in_units(free)} free. "
            "Free some space, write elsewhere with -o, or write a part with --only or --shard"
        )


def _pending(tree: Tree, datasets: Sequence[Planned], threads: int) -> list[Job]:
    """The jobs that have a file to write. Every file is hashed, since an edit can leave its size and time alone."""

    def if_pending(dataset: Planned) -> Job | None:
        job = tree.job(dataset)
        return job if job.names_to_write(tree.records.get(dataset.id)) else None

    return list(filter(None, map_in_threads(if_pending, datasets, threads if tree.records else 1)))


def _run(jobs: Sequence[Job], workers: Workers, out: Path, progress: Progress) -> list[Repair]:
    total, done = sum(job.estimated_bytes for job in jobs), 0

    def wrote(count: int) -> None:
        nonlocal done
        done += count
        progress(min(done, total), total)

    local, batches = schedule(jobs, workers)
    repairs = []
    with closing(workers.map(run_batch, batches, shared=out)) as finished:
        for count, repaired in finished:
            wrote(count)
            repairs += repaired
    for job, threads in local:
        repairs += run_job(job, threads, wrote)
    return repairs


def _repairs_in(folder: Path, repairs: Sequence[Repair]) -> list[Repair]:
    """The repairs below one suite's folder, in order, with their paths spelled as the user spelled the folder."""
    root = folder.absolute()
    return [
        Repair(folder / each.path.relative_to(root), each.kept and folder / each.kept.relative_to(root))
        for each in sorted(repairs, key=lambda each: each.path)
        if each.path.is_relative_to(root)
    ]
