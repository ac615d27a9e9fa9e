"""Synthetic biclustering benchmarks. The public API loads lazily, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "2.0.0"

_HOMES = {
    "Addition": "mining.extension",
    "Bicluster": "model.bicluster",
    "BiclusterList": "formats.biclusters.resolve",
    "BiclustersLike": "api.inputs",
    "ChartFigure": "plots.figure",
    "Extended": "mining.extension",
    "Finding": "verification.verdict",
    "Fitted": "fitting.result",
    "GbicError": "model.errors",
    "Generated": "suite.dataset",
    "InputError": "model.errors",
    "Matrix": "model.matrix",
    "MatrixLike": "api.inputs",
    "SpecLike": "suite.loading",
    "StudyResults": "api.studies",
    "Verdict": "verification.verdict",
    "enrich": "api.measuring",
    "extend": "api.mining",
    "filter": "api.preparing",
    "fit": "api.fitting",
    "generate": "api.datasets",
    "measure": "api.measuring",
    "methods": "api.writing",
    "mine": "api.mining",
    "plan": "api.datasets",
    "plot": "api.drawing",
    "prepare": "api.preparing",
    "read_biclusters": "api.reading",
    "read_matrix": "api.reading",
    "report": "api.reporting",
    "run": "api.studies",
    "score": "api.measuring",
    "table": "api.writing",
    "verify": "api.verifying",
    "write_biclusters": "api.preparing",
}

if TYPE_CHECKING:
    from gbic_cli.api.datasets import generate as generate
    from gbic_cli.api.datasets import plan as plan
    from gbic_cli.api.drawing import plot as plot
    from gbic_cli.api.fitting import fit as fit
    from gbic_cli.api.inputs import BiclustersLike as BiclustersLike
    from gbic_cli.api.inputs import MatrixLike as MatrixLike
    from gbic_cli.api.measuring import enrich as enrich
    from gbic_cli.api.measuring import measure as measure
    from gbic_cli.api.measuring import score as score
    from gbic_cli.api.mining import extend as extend
    from gbic_cli.api.mining import mine as mine
    from gbic_cli.api.preparing import filter as filter
    from gbic_cli.api.preparing import prepare as prepare
    from gbic_cli.api.preparing import write_biclusters as write_biclusters
    from gbic_cli.api.reading import read_biclusters as read_biclusters
    from gbic_cli.api.reading import read_matrix as read_matrix
    from gbic_cli.api.reporting import report as report
    from gbic_cli.api.studies import StudyResults as StudyResults
    from gbic_cli.api.studies import run as run
    from gbic_cli.api.verifying import verify as verify
    from gbic_cli.api.writing import methods as methods
    from gbic_cli.api.writing import table as table
    from gbic_cli.fitting.result import Fitted as Fitted
    from gbic_cli.formats.biclusters.resolve import BiclusterList as BiclusterList
    from gbic_cli.mining.extension import Addition as Addition
    from gbic_cli.mining.extension import Extended as Extended
    from gbic_cli.model.bicluster import Bicluster as Bicluster
    from gbic_cli.model.errors import GbicError as GbicError
    from gbic_cli.model.errors import InputError as InputError
    from gbic_cli.model.matrix import Matrix as Matrix
    from gbic_cli.plots.figure import ChartFigure as ChartFigure
    from gbic_cli.suite.dataset import Generated as Generated
    from gbic_cli.suite.loading import SpecLike as SpecLike
    from gbic_cli.verification.verdict import Finding as Finding
    from gbic_cli.verification.verdict import Verdict as Verdict
else:
    __all__ = [name for name in _HOMES if name != "filter"]  # `import *` must not hide Python's own filter.

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return list(_HOMES)
