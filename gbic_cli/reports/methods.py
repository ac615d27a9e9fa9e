"""The methods paragraph of a study, and its references, written from the records in its folder."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gbic_cli import __version__
from gbic_cli.formats.results import RESULTS_NAME, TUNING_NAME, Results, as_text, read_results
from gbic_cli.formats.stored import StudyRecord, read_run_record, read_study_record
from gbic_cli.formats.text import open_text
from gbic_cli.measures import overview
from gbic_cli.measures.statistics import ALPHA, COSTS, MIN_REPLICATES, settings_of, summarise
from gbic_cli.mining.registry import find_algorithm
from gbic_cli.model.columns import ALGORITHM_TIME, PROCESS_TIME
from gbic_cli.model.errors import InputError
from gbic_cli.model.text import counted
from gbic_cli.reports.markup import ESCAPES
from gbic_cli.reports.methods_data import generated_data, listed
from gbic_cli.reports.references import G_BIC, MEASURES, RANK_DIAGRAM

# Stands for a citation until the text is escaped. It is a noncharacter, which no text in a record holds.
_CITATION = "\ufdd0"
_OUTCOMES = {
    "failed": "failed",
    "timeout": "reached the time limit",
    "memory": "reached the memory limit",
}
_PLACEHOLDERS = {
    "{count}": "the planted number",
    "{seed}": "a seed for each replicate",
    "{rows}": "the number of rows",
    "{columns}": "the number of columns",
    "{variance}": "the matrix's variance",
    "{std}": "the matrix's standard deviation",
}


class Methods:
    """The sentences on one study. `references` fills in the order in which they cite."""

    def __init__(self, folder: Path, results: Results, measure: str) -> None:
        record = read_study_record(folder)
        if not record or not record.algorithms:
            raise InputError(f"{folder} has no record of its algorithms. Run the study again, which repeats no run")
        if set(results.table["algorithm"]) - set(record.algorithms) or set(results.table["dataset"]) - set(
            record.datasets
        ):
            raise InputError(f"{folder / RESULTS_NAME} names runs of which there is no record. Run the study again")
        if measure in COSTS:
            raise InputError(f"--measure {measure}: name the score that you report. The costs are described anyway")
        self.folder, self.results, self.measure = folder, results, measure
        self.record: StudyRecord = record
        self.references: list[str] = []

    def text(self, format: str) -> str:
        """Return the paragraph and the references, as Markdown or LaTeX."""
        escape, is_latex = ESCAPES[format], format == "latex"
        paragraph = " ".join([*self._data(), *self._algorithms(), *self._runs(), *self._scores(), *self._tests()])
        pieces = paragraph.split(_CITATION)  # Text and the numbers of references, in turn.
        pieces[::2] = map(escape, pieces[::2])
        pieces[1::2] = (rf"~\cite{{gbic-{number}}}" if is_latex else f" [{number}]" for number in pieces[1::2])
        entries = [
            rf"\bibitem{{gbic-{number}}} {escape(reference)}" if is_latex else f"{number}. {escape(reference)}"
            for number, reference in enumerate(self.references, 1)
        ]
        if is_latex and entries:
            entries = [r"\begin{thebibliography}{99}", *entries, r"\end{thebibliography}"]
        return "\n".join(["".join(pieces), "", *entries]).rstrip() + "\n"

    def _cite(self, reference: str) -> str:
        if reference and reference not in self.references:
            self.references.append(reference)
        return f"{_CITATION}{self.references.index(reference) + 1}{_CITATION}" if reference else ""

    def _data(self) -> Iterator[str]:
        versions = listed([machine["gbic"] for machine in self.record.machines] or [__version__])
        if self.record.given:
            truths = sum("truth" in entry for entry in self.record.given.values())
            names = list(self.record.given)
            yield f"The study was run with gbic {versions} on {counted(len(names), 'existing dataset')}"
            yield f"({listed(names)}), {truths:,} of them with known biclusters."
        else:
            yield f"The study was run with gbic {versions}, whose generator follows G-Bic{self._cite(G_BIC)}."
            yield from generated_data(self.folder, self.results, self.record)

    def _algorithms(self) -> Iterator[str]:
        ran = {name: self.record.algorithms[name] for name in self.results.table["algorithm"].unique()}
        described = "; ".join(self._algorithm(*each) for each in ran.items())
        yield f"We evaluated {counted(len(ran), 'algorithm')}: {described}."
        if any("grid" in entry and "tune" not in entry for entry in ran.values()):
            yield "Each combination of listed values was scored as a variant of its own."
        chosen = _chosen_values(self.folder)
        for name, entry in ran.items():
            if tune := entry.get("tune"):
                grid = listed(self._choices(entry["grid"]))
                per = f", separately for each level of {listed(tune['per'])}" if tune["per"] else ""
                yield (
                    f"We tuned {name} over {grid}, by its mean {tune['measure']} on "
                    f"{counted(tune['replicates'], 'further replicate')} of each setting at which it ran{per}. "
                    "Those datasets took no part in the scores."
                )
                if name in chosen:
                    yield f"This chose {self._in_words('; '.join(chosen[name]))}."
        # What a script or a colleague has set cannot be known.
        if built_in := [name for name, entry in ran.items() if "use" in entry]:
            whose = "" if len(built_in) == len(ran) else f" of {listed(built_in)}"
            yield f"All other parameters{whose} kept their defaults."

    def _choices(self, values: Mapping[str, list[Any]]) -> list[str]:
        return [f"{key} = {self._in_words(listed(each, 'or'))}" for key, each in values.items()]

    def _in_words(self, text: str) -> str:
        """Write a text's placeholders in words, since a paper's reader does not know them."""
        words = {f"{{{axis}}}": f"the dataset's {axis}" for axis in self.results.axes} | _PLACEHOLDERS
        if any("count" in entry for entry in self.record.given.values()):
            words["{count}"] = "a number given for each dataset"

        def worded(match: re.Match[str]) -> str:
            factor, name = match.groups()
            return f"{factor} × " * bool(factor) + words[f"{{{name}}}"] if f"{{{name}}}" in words else match[0]

        return re.sub(r"(?<!\{)\{(?:([\d.]+) ?\* ?)?([\w.-]+)\}", worded, text)

    def _algorithm(self, name: str, entry: Mapping[str, Any]) -> str:
        if "use" in entry:
            what = self._built_in(name, entry["use"])
        elif "results" in entry:
            what = "results computed elsewhere"
        elif "command" in entry:
            words = entry["command"]
            what = f"the command {words if isinstance(words, str) else ' '.join(map(as_text, words))}"
        else:
            what = f"the Python code {entry['python'].removeprefix('__main__:')}"
        values = {key: [value] for key, value in entry.get("params", {}).items()}
        values |= {} if "tune" in entry else entry.get("grid", {})
        details = self._choices(values)
        details += [f"the data prepared by {', then '.join(entry['prepare'])}"] if entry.get("prepare") else []
        passed = listed(self._choices({key: [value] for key, value in entry.get("filter", {}).items()}))
        details += [f"the results filtered by {passed}"] if passed else []
        rules = (
            " with ".join(f"{axis} = {_levels(of)}" for axis, of in rule.items()) for rule in entry.get("exclude", ())
        )
        details += [f"no run at {rule}" for rule in rules]
        details += [f"at most {entry['timeout']:g} s a run"] if entry.get("timeout") else []
        memory = entry.get("memory")
        details += [f"at most {memory if isinstance(memory, str) else f'{memory:g} MB'} of memory"] if memory else []
        return f"{name} ({what}{', with ' if details else ''}{listed(details)})"

    def _built_in(self, name: str, use: str) -> str:
        """Say whose code an entry of `use` ran. Its runs' records hold the version of any other software."""
        algorithm, table = find_algorithm(use), self.results.table
        if not algorithm.version:
            return f"gbic's implementation{'' if name == use else f' of {use}'}{self._cite(algorithm.reference)}"
        logs = table.loc[table["algorithm"] == name, "log"]
        records = filter(None, (read_run_record((self.folder / log).parent) for log in logs))
        versions = listed(filter(None, (record.sources.get(algorithm.implementation) for record in records)))
        return f"{use} in {algorithm.implementation} {versions}".strip() + self._cite(algorithm.reference)

    def _runs(self) -> Iterator[str]:
        every = read_results(self.folder / RESULTS_NAME, with_missing=True).table.query("same_as == ''")
        table, missing = (every[(every["status"] == "missing") == wanted] for wanted in (False, True))
        counts = Counter(table["status"])
        ends = [f"{counts[status]:,} {outcome}" for status, outcome in _OUTCOMES.items() if counts[status]]
        yield f"Of the {counted(len(table), 'run')}, {listed(ends) or 'none failed'}."
        for name, count in Counter(missing["algorithm"]).items():
            yield f"For {name}, {counted(count, 'result')} {'was' if count == 1 else 'were'} missing and not counted."
        if machines := [_machine(each) for each in self.record.machines]:
            yield f"The runs were made on {'; and on '.join(dict.fromkeys(machines))}."
        timed = table[table["status"] == "ok"]
        covers = {ALGORITHM_TIME: "the algorithm alone", PROCESS_TIME: "the whole process, start-up included,"}
        kinds = [
            f"{cover} for {listed(names)}"
            for kind, cover in covers.items()
            if (names := list(timed.loc[timed["time_kind"] == kind, "algorithm"].unique()))
        ]
        if kinds:
            yield f"Run times cover {', and '.join(kinds)}."

    def _scores(self) -> Iterator[str]:
        meaning, reference = MEASURES.get(self.measure, ("", ""))
        yield f"Results were scored by {self.measure}{meaning and f', {meaning}'}{self._cite(reference)}."
        overall = summarise(self.results.table, self.measure)
        if (overall["failed"].any() or overall["timeout"].any()) and overview.is_score(self.measure):
            yield "A run that failed or reached a limit scored 0."
        table, covered = self.results.table, max(overall["datasets"], default=0)
        if covered < table.loc[table["same_as"] == "", "dataset"].nunique():
            yield f"Overall means cover only the {counted(covered, 'dataset')} with a score of every algorithm."
        if overall["ceiling"].notna().any():
            yield (
                "As a ceiling, we scored the truth together with every row and column that fits its pattern as well as "
                f"its own members do, which gave {overall['ceiling'].max():.3f} on average."
            )
        if overall["chance"].notna().any():
            yield f"Random biclusters of the planted sizes scored {overall['chance'].max():.3f}."

    def _tests(self) -> Iterator[str]:
        overall, unit = summarise(self.results.table, self.measure), overview.unit_of(self.results)
        # Where algorithms exclude settings, there may be means at each setting and none over all datasets.
        at_settings = summarise(self.results.table, self.measure, [settings_of(self.results.table)])
        replicates, rivals = max(at_settings["replicates"], default=0), at_settings.index.has_duplicates
        if replicates > 1:
            within = "averaged within each replicate, and " if overall["datasets"].max() > replicates else ""
            yield f"Scores were {within}given as means with Student's {1 - ALPHA:.0%} intervals over the {unit}s."
        if rivals and replicates < MIN_REPLICATES:
            yield f"With {counted(replicates, unit)}, no difference was tested."
        elif rivals:
            where = ", over all datasets and at each setting," if overview.varying_axes(self.results) else ""
            yield (
                f"Pairs of algorithms were compared{where} by paired t-tests over the {unit}s, with a floor under the "
                f"variance and with Bonferroni's correction to a family-wise error rate of {ALPHA:.0%}. Where mean "
                f"ranks are drawn as a critical-difference diagram{self._cite(RANK_DIAGRAM)}, its bars follow these "
                "tests."
            )


def _levels(given: object) -> str:
    return listed(given if isinstance(given, list) else [given], "or")


def _machine(machine: Mapping[str, Any]) -> str:
    return (
        f"{machine['cpu']} ({counted(machine['cores'], 'core')}, {machine['memory_gb']} GB of memory) under "
        f"{machine['system']}, with Python {machine['python']} and NumPy {machine['numpy']}"
    )


def _chosen_values(folder: Path) -> dict[str, list[str]]:
    """Return what tuning chose for each algorithm, as a phrase for each group of settings."""
    groups: dict[str, dict[str, list[str]]] = {}
    if (folder / TUNING_NAME).is_file():
        with open_text(folder / TUNING_NAME) as stream:
            for cells in csv.DictReader(stream, delimiter="\t"):
                row = {key: str(cell).removeprefix("'") for key, cell in cells.items()}
                values = groups.setdefault(row["algorithm"], {}).setdefault(row["setting"], [])
                values.append(f"{row['parameter']} = {row['chosen']}")
    return {
        name: [listed(values) + _where(setting) for setting, values in settings.items()]
        for name, settings in groups.items()
    }


def _where(setting: str) -> str:
    """Word a setting of tuning.tsv. An axis is null there while a sweep varies another."""
    return setting and " at " + re.sub(r"(\S+)=null\b", r"no level of \1", setting)
