"""The commands that give a user a spec, and that turn specs into datasets."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gbic_cli.cli import options
from gbic_cli.cli.terminal import complain, progress, say
from gbic_cli.model.errors import GbicError, InputError
from gbic_cli.model.resources import SCHEMAS, SPECS
from gbic_cli.model.text import counted, in_units

if TYPE_CHECKING:
    from gbic_cli.suite.generation import Outcome

MAX_NAMED = 10  # A longer list would push the summary off the screen.


def specs(name: Annotated[str | None, typer.Argument(help="Print this shipped spec.")] = None) -> None:
    """List the shipped specs, or print one."""
    from gbic_cli.spec.errors import Faults, suggestion
    from gbic_cli.spec.reading import read_yaml
    from gbic_cli.spec.sources import shipped_names

    names = shipped_names()
    if name in names:
        print((SPECS / f"{name}.yaml").read_text("utf-8"), end="")
    elif name:
        raise InputError(f"{name} is no shipped spec. {suggestion(name, names)}")
    else:
        for each in names:
            description = read_yaml(SPECS / f"{each}.yaml", each, Faults(each))["description"]
            summary = re.split(r"(?<!et al)\.(?:\s|$)", description)[0]
            print(f"{each:{max(map(len, names))}}  {summary}")


def init(
    name: Annotated[
        str, typer.Argument(help="NAME.yaml is written. A shipped spec's name copies that spec.")
    ] = "study",
    force: options.Overwrite = False,
) -> None:
    """Write a commented spec to start from."""
    from gbic_cli.formats import safe_write
    from gbic_cli.spec.sources import SUFFIXES, shipped_names

    template, path = Path(__file__).with_name("starter.yaml"), Path(name)
    if name in shipped_names():
        template, path = SPECS / f"{name}.yaml", Path(name.replace("/", "-"))
    if path.suffix.lower() not in SUFFIXES:
        path = Path(f"{path}.yaml")
    for_editors = f"# yaml-language-server: $schema={(SCHEMAS / 'editor.schema.json').resolve().as_uri()}\n"
    if path.exists() and not force:
        raise InputError(f"{path} exists already. Give another name, or replace it with --force")
    safe_write.write(path, for_editors + template.read_text("utf-8"), force, recorded=())  # From now on, the user's.
    say(f"Wrote {path}. Edit it, then run `gbic generate {path}`")


def generate(
    specs: options.Specs,
    out: options.Out = options.OUT,
    jobs: options.Jobs = None,
    overrides: options.Overrides = None,
    only: options.Only = None,
    shard: options.Shard = None,
    scheduler: options.Scheduler = None,
    force: options.Force = False,
    prune: options.Prune = False,
) -> None:
    """Write the datasets that are missing or out of date.

    Given a NAME_bics.json, it makes that one dataset again.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here uses BLAS, and starting its threads takes time.
    from gbic_cli.spec.selection import select
    from gbic_cli.suite.generation import generate_suites
    from gbic_cli.suite.loading import in_place, load_plans

    plans = [in_place(each, out) for each in load_plans(specs, overrides or (), force, check_sizes=False)]
    chosen, workers = select(plans, only or (), shard), options.workers_of(jobs, scheduler)
    with progress("Generating") as show:
        outcomes = generate_suites(plans, chosen, out, workers, force, prune, show)
    for outcome in outcomes:
        tell_outcome(outcome, prune)


def tell_outcome(outcome: "Outcome", pruned: bool) -> None:
    """Say what was written for one spec, and which datasets have left its plan."""
    replaced = f" ({outcome.replaced} in place of other settings)" if outcome.replaced else ""
    say(f"{outcome.folder}: {counted(outcome.written, 'dataset')} written{replaced}, {outcome.up_to_date} up to date")
    for repair in outcome.repairs:
        if repair.kept:  # Even with --quiet: a file of the user's has moved.
            complain(f"{repair.path} was not as gbic wrote it, and is written again. Yours is kept as {repair.kept}")
        else:
            say(f"{repair.path} was missing or empty, and is written again")
    if outcome.orphans:
        fate = "removed" if pruned else "kept; --prune removes them"
        say(f"{counted(len(outcome.orphans), 'dataset')} no longer in the plan, {fate}:")
        for id in outcome.orphans[:MAX_NAMED]:
            others = " (the folder stays: it holds other files)" if outcome.folder / id in outcome.not_pruned else ""
            say(f"  {id}{others}")
        if len(outcome.orphans) > MAX_NAMED:
            say(f"  and {len(outcome.orphans) - MAX_NAMED} more")


def validate(specs: options.Specs, overrides: options.Overrides = None) -> None:
    """Report every fault of every planned dataset's settings."""
    from gbic_cli.suite.loading import load_plans

    for plan in load_plans(specs, overrides or (), may_list_datasets=True):
        given = []
        if plan.algorithms or plan.given:
            from gbic_cli.study.given import given_datasets
            from gbic_cli.study.variants import check_algorithms

            check_algorithms(plan, given := given_datasets(plan))
        for warning in plan.warnings():
            say(f"warning: {warning}")
        say(f"{plan.source.shown}: valid, {counted(len(given or plan.datasets), 'dataset')}")


def plan(
    spec: options.Spec,
    as_json: options.AsJson = False,
    out: options.Out = options.OUT,
    overrides: options.Overrides = None,
    only: options.Only = None,
    shard: options.Shard = None,
) -> None:
    """List the datasets, their paths and the disk that they need."""
    from gbic_cli.formats.triplet import file_names
    from gbic_cli.spec.selection import select
    from gbic_cli.suite.job import dataset_bytes
    from gbic_cli.suite.loading import load_plans

    plans = load_plans([spec], overrides or ())
    listed, total = [], 0
    for whole, datasets in zip(plans, select(plans, only or (), shard), strict=True):
        for warning in replace(whole, datasets=datasets).warnings():
            say(f"warning: {warning}")
        files: dict[str, object] = {name: {} for name in file_names(whole.name, whole.formats).values()}
        for dataset in datasets:
            cell, folder = dataset.cell, (out / whole.name / dataset.id).as_posix()
            total += (size := dataset_bytes(cell, whole.formats))
            entry = {"id": dataset.id, "parameters": cell.parameters, "replicate": dataset.replicate, "files": files}
            listed.append(entry | {"folder": folder, "estimated_bytes": size})
            if not as_json:
                data, planted = cell.settings.dataset, counted(cell.settings.biclusters.count, "bicluster")
                print(f"{folder}\t{data.rows} x {data.columns}\t{planted}\t{in_units(size)}")
    if as_json:
        print('{"datasets": [\n' + ",\n".join(map(json.dumps, listed)) + "\n]}")
    else:
        print(f"{counted(len(listed), 'dataset')}, about {in_units(total)}")


def lock(
    specs: options.Specs,
    check: Annotated[bool, typer.Option("--check", help="Compare with the lock; exit 1 if a file drifted.")] = False,
    jobs: options.Jobs = None,
    force: options.Overwrite = False,
) -> None:
    """Pin each file's hash in NAME.lock beside the spec. No dataset is written."""
    from gbic_cli.formats.stored import check_lock_replaceable, read_lock, write_lock
    from gbic_cli.suite.drift import drifts, lock_path, make_lock
    from gbic_cli.suite.loading import load_plans

    drifted = []
    for whole in load_plans(specs):
        path, spec = lock_path(whole), whole.source.shown
        if check and not path.exists():
            raise InputError(f"{path} does not exist. Write it with `gbic lock {spec}`")
        old = read_lock(path) if check else None
        if not check:
            check_lock_replaceable(path, force)
        with progress(f"Hashing {whole.name}") as show:
            new = make_lock(whole, options.workers_of(jobs), show)
        if not old:
            write_lock(path, new, force)
            say(f"{path}: {counted(len(new.datasets), 'dataset')} locked")
        elif lines := [f"{spec}: {line}" for line in drifts(old, new)]:
            print(*lines, sep="\n")
            drifted.append(spec)
        else:
            say(f"{spec}: {counted(len(new.datasets), 'dataset')} as locked")
    if drifted:
        raise GbicError(f"the files differ from the lock. If that is meant, run `gbic lock {' '.join(drifted)}`")
