"""The coherent search: find significant biclusters and erase each, until the full beam finds almost no more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import log, sqrt

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from gbic_cli.measures.null_model import NullModel
from gbic_cli.measures.significance import SignificanceTest
from gbic_cli.mining.coherent.beam import Budget, Parts, State, grow
from gbic_cli.mining.coherent.model import CoherenceModel
from gbic_cli.mining.coherent.order_model import OrderPreserving
from gbic_cli.mining.coherent.refining import Candidate, best_order, fit_rows, refine
from gbic_cli.mining.coherent.value_models import Additive, ConstantColumns, ConstantRows, Multiplicative, OrderSeeds
from gbic_cli.mining.limits import check_coherent_size
from gbic_cli.model.bicluster import Bicluster
from gbic_cli.model.errors import InputError
from gbic_cli.model.matrix import Matrix
from gbic_cli.model.types import Ints, Progress

# Simplest first: each coherence's models for numbers, and for symbols.
COHERENCES: dict[str, tuple[list[type[CoherenceModel]], list[type[CoherenceModel]]]] = {
    "constant": ([ConstantColumns, ConstantRows], [ConstantColumns, ConstantRows]),
    "additive": ([Additive], []),
    "multiplicative": ([Multiplicative], []),
    "order_preserving": ([OrderPreserving], [OrderPreserving]),
}

# At each width, the beam of a 1000 × 100 matrix keeps this many states, which hold each row this many times.
STATES, PASSES = 4000, 1000
MIN_STATES, MIN_PASSES = 32, 4  # However small the matrix or the effort, the beam keeps a choice of states.
MAX_VISITS = 10**9  # Cells read at each width. It bounds the time by narrowing the beam beyond a million cells.
# Each stage's share of the full beam, and the extra nats that it asks for. A narrow beam finds the plain biclusters
# cheaply, but its weak finds are often only pieces.
STAGES = ((1 / 12, 15.0), (1, 0.0))
MIN_ROUND_YIELD = 0.15  # A round that adds less than this share to the finds has left little for another.
MAX_FAILURES = 8  # Seeds come best first, so after this many failures in a row the rest are skipped.
MAX_SHARED = 0.6  # A find with more of its cells in earlier ones is a repeat. Overlaps of a half must still pass.
MAX_STALE_SHARE = 0.15  # A seed with more of its cells erased since it was scored no longer deserves its score.
MAX_FAILED_SHARE = 0.5  # A seed that lies mostly in failed seeds would fail in the same way.
# A pattern that more of the rows follow is a correlation of its columns, and no bicluster, unless it is tight: it must
# have this many nats of evidence in each cell, which takes a correlation of about 0.99.
MAX_LOOSE_ROW_SHARE, TIGHT_EVIDENCE = 2 / 3, 2.0
MAX_ERASED_PER_FIND = 10  # Ends a search that keeps erasing blocks which are too small or too loose to report.


def applies(coherence: str, matrix: Matrix) -> bool:
    """Say whether the matrix has columns of a type that can have this coherence."""
    return bool(COHERENCES[coherence][1]) or not matrix.symbolic.all()


def coherent(
    matrix: Matrix,
    progress: Progress,
    *,
    coherence: str,
    count: int,
    alpha: float,
    min_rows: int,
    min_columns: int,
    effort: float,
    seed: int,
    next_count: Callable[[Sequence[Bicluster]], int] = len,
) -> list[Bicluster]:
    """Find the significant biclusters of one coherence, and return them with the most significant first.

    Whenever `count` are found, `next_count` is given them, and may raise it to let the search go on.
    """
    if not applies(coherence, matrix):
        raise InputError(f"symbols cannot be {coherence}. Use coherence=constant or coherence=order_preserving")
    check_coherent_size(matrix.values.size)
    height, width = matrix.shape
    if height < min_rows or width < min_columns:
        return []
    rng = np.random.default_rng(seed)
    search = _Search(matrix, coherence, count, next_count, -log(alpha), min_rows, min_columns, rng)
    # A small matrix has fewer patterns to tell apart, and in a wide one each state costs more.
    states = STATES * min((width / 100) ** 1.5, sqrt(100 / width)) * min(1, sqrt(height / 1000))
    passes = min(PASSES, MAX_VISITS / matrix.values.size)
    stages = [
        (primary, share, margin) for share, margin in STAGES for primary in search.primary_models + search.seed_models
    ]
    # The products are small, and threads that wait for them slow everything down several times over.
    with threadpool_limits(1):
        for done, (primary, share, margin) in enumerate(stages):
            budget = Budget(
                max(MIN_STATES, int(states * share * effort * primary.beam_factor)),
                int(max(MIN_PASSES, passes * share * effort * max(1, primary.beam_factor)) * height),
            )
            while search.round(primary, budget, margin) > MIN_ROUND_YIELD * share * len(search.found):
                progress(done, len(stages))
            progress(done + 1, len(stages))
    ranked = sorted(search.found, key=lambda found: (found.details["log10_p"], -found.details["evidence"]))
    return [Bicluster(each.rows, each.columns, f"BC{rank}", each.details) for rank, each in enumerate(ranked, 1)]


def _build_models(matrix: Matrix, coherence: str) -> tuple[list[CoherenceModel], list[CoherenceModel]]:
    """Return the coherence's primary models, and the constant model that symbols may follow beside numbers."""
    primary_models: list[CoherenceModel] = []
    others: list[CoherenceModel] = []
    for symbolic, kinds in enumerate(COHERENCES[coherence]):
        if (matrix.symbolic == symbolic).any():
            null = NullModel(matrix, bool(symbolic))
            primary_models += [kind(null) for kind in kinds]
            if symbolic and ConstantColumns not in kinds and not matrix.symbolic.all():
                others.append(ConstantColumns(null))
    return primary_models, others


def _columns_of(parts: Parts) -> Ints:
    """Return a pattern's columns as positions in the whole matrix."""
    return np.sort(np.concatenate([model.null.positions[list(columns)] for model, columns in parts.items()]))


def _marked_share(marked: NDArray[np.bool_], found: State | Candidate) -> float:
    """Return the share of a pattern's cells that are marked, or 1 if it has no cells."""
    block = marked[found.rows[:, None], _columns_of(found.parts)]
    return np.count_nonzero(block) / block.size if block.size else 1


class _Search:
    """The state of one search.

    Seeds are grown on a working copy from which each find is erased. A find is then refined once more on the intact
    matrix, so that it regains the cells that it shares with earlier ones.
    """

    def __init__(
        self,
        matrix: Matrix,
        coherence: str,
        count: int,
        next_count: Callable[[Sequence[Bicluster]], int],
        min_evidence: float,
        min_rows: int,
        min_columns: int,
        rng: np.random.Generator,
    ) -> None:
        self._count, self._next_count, self._min_evidence, self._rng = count, next_count, min_evidence, rng
        self._min_rows, self._min_columns = min_rows, min_columns
        self.primary_models, others = _build_models(matrix, coherence)
        self._models = self.primary_models + others
        orders = [
            primary for primary in self.primary_models if isinstance(primary, OrderPreserving) and primary.null.symbolic
        ]
        self._order_models: dict[CoherenceModel, CoherenceModel] = {
            OrderSeeds(primary.null): primary for primary in orders
        }
        self.seed_models = list(self._order_models)
        intact_primary, intact_others = _build_models(matrix, coherence)
        self._intact = dict(zip(self._models, intact_primary + intact_others, strict=True))
        self._covered = np.zeros(matrix.shape, np.bool_)
        self._erased = self._false_leads = 0
        self._test = SignificanceTest(matrix)
        self.found: list[Bicluster] = []

    @property
    def _done(self) -> bool:
        return len(self.found) >= self._count or self._erased >= MAX_ERASED_PER_FIND * self._count

    def round(self, primary: CoherenceModel, budget: Budget, margin: float) -> int:
        """Run one beam search from a model, and return how many blocks it erased that were not false leads."""
        before = self._erased - self._false_leads
        if not self._done:
            joining = [model for model in self._models if model.null is not primary.null and model.min_columns == 1]
            refine_seeds = partial(
                self._refine_seeds, primary, margin, np.zeros_like(self._covered), np.zeros_like(self._covered)
            )
            grow([primary, *joining], budget, self._min_rows, self._rng, refine_seeds)
        return self._erased - self._false_leads - before

    def _refine_seeds(
        self,
        primary: CoherenceModel,
        margin: float,
        failed: NDArray[np.bool_],
        stale: NDArray[np.bool_],
        seeds: list[State],
        beam: list[State],
    ) -> list[State]:
        """Refine the seeds, record and erase the significant ones, and return the states of the beam that are left.

        `failed` marks the cells of this round's failed seeds, and `stale` the cells that it has erased.
        """
        failures, before = 0, self._erased
        for seed in seeds:
            if failures == MAX_FAILURES or self._done:
                break
            if _marked_share(stale, seed) > MAX_STALE_SHARE or _marked_share(failed, seed) > MAX_FAILED_SHARE:
                continue
            candidate = self._refine_seed(seed, primary)
            if candidate.evidence > self._min_evidence + margin and len(candidate.rows) > 1:
                blocks, false_lead = self._record(candidate)
                for rows, columns in blocks:
                    self._erase(rows, columns)
                    stale[np.ix_(rows, columns)] = True
                self._erased += 1
                self._false_leads += false_lead
                failures = failures + 1 if false_lead else 0
            else:
                failed[np.ix_(seed.rows, _columns_of(seed.parts))] = True
                failures += 1
        if self._done:
            return []
        return (
            beam
            if self._erased == before
            else [state for state in beam if _marked_share(stale, state) <= MAX_STALE_SHARE]
        )

    def _refine_seed(self, seed: State, primary: CoherenceModel) -> Candidate:
        parts, rows = seed.parts, seed.rows
        if orders := self._order_models.get(primary):
            order = best_order(seed, primary, orders)
            parts, rows = order.parts, order.likeliest_rows
        return refine(parts, rows, self._allowed_models(parts, self._models))

    def _allowed_models(self, parts: Parts, models: Sequence[CoherenceModel]) -> Sequence[CoherenceModel]:
        """Return the models that a pattern may use. Symbols alone must have the coherence that is sought."""
        return models[: len(self.primary_models)] if all(model.null.symbolic for model in parts) else models

    def _record(self, candidate: Candidate) -> tuple[list[tuple[Ints, Ints]], bool]:
        """Refine a find on the intact matrix, and keep it if it is new and wanted and passes `measure`'s test.

        Return the blocks to erase, and whether the find was a false lead. Even a find that is not reported must be
        erased, or its pieces would be found again.
        """
        parts = {self._intact[model]: columns for model, columns in candidate.parts.items()}
        final = refine(parts, candidate.rows, self._allowed_models(parts, list(self._intact.values())), self._is_new)
        if not self._is_new(final):
            final = fit_rows(parts, candidate.rows)
        blocks = [(candidate.rows, _columns_of(parts))]
        if not (self._is_new(final) and self._is_wanted(final)):
            # Where rows are alike, erasing makes a block vanish. Elsewhere such finds could go on for ever.
            return blocks, any(model.null.effects for model in parts)
        found = Bicluster(final.rows, _columns_of(final.parts))
        if len(found.rows) > MAX_LOOSE_ROW_SHARE * len(self._covered) and final.evidence < TIGHT_EVIDENCE * found.cells:
            return blocks, True
        log10_p = float(self._test([found]).log10_p_corrected[0])
        if -log10_p * log(10) <= self._min_evidence:
            return blocks, True
        self.found.append(replace(found, details={"log10_p": round(log10_p, 2), "evidence": round(final.evidence, 1)}))
        if len(self.found) == self._count:
            self._count = self._next_count(self.found)
        return [*blocks, (found.rows, found.columns)], False

    def _is_new(self, candidate: Candidate) -> bool:
        return _marked_share(self._covered, candidate) <= MAX_SHARED

    def _is_wanted(self, candidate: Candidate) -> bool:
        return (
            candidate.evidence > self._min_evidence
            and len(candidate.rows) >= self._min_rows
            and len(_columns_of(candidate.parts)) >= self._min_columns
            and any(self._intact[primary] in candidate.parts for primary in self.primary_models)
            and all(scored.coherent for scored in candidate.row_scores.values())
        )

    def _erase(self, rows: Ints, columns: Ints) -> None:
        self._covered[np.ix_(rows, columns)] = True
        for null in dict.fromkeys(model.null for model in self._models):
            in_null = np.flatnonzero(np.isin(null.positions, columns))
            null.erase(rows, in_null, self._covered, self._rng)
            for model in self._models + self.seed_models:
                if model.null is null:
                    model.refresh(in_null)
