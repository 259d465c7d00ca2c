"""The hierarchical estimator."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from .. import _defaults
from .._parameters import one_of, whole
from ..errors import InputError, notify
from ..estimation.base import SymbolicRegressor, models_table
from ..estimation.intake import Intake, Support
from ..estimation.problem import Problem
from ..model import Model
from ..model.graph import Expr
from ..running.context import Context
from ..running.pool import Choice
from ..sisso import Plan, SISSORegressor
from . import planning, stopping
from .refeed import refeed
from .stages import Hierarchy
from .stopping import Depth, averaged, validate_stages
from .transfer import Transfer, offers, refeed_saved, source_problem

MAX_STAGES = 100


@dataclass(frozen=True)
class HierarchyStats:
    """The time of a fit, each stage's `stats_`, and with "auto" each depth's validation RMSE."""

    seconds: float
    stages: tuple[Any, ...]
    validation_rmse: tuple[float, ...] = ()


def default_stage() -> SISSORegressor:
    return SISSORegressor(_defaults.STAGE_DIMENSION, _defaults.STAGE_RUNG)


@dataclass(eq=False, repr=False)
class HierarchicalRegressor(SymbolicRegressor):
    """Hierarchical SISSO (Foppa et al., Phys. Rev. Lett. 129, 055301, 2022).

    Each stage's model and its components become primary features of all later stages, in the
    target's unit; a power law is refed whole. For a target a0, the first stage's model is called
    a0_1 and its components a0_1a, a0_1b, ... The result is one `Model` of the table's columns.
    After Ctrl-C, the estimator holds the stages that were finished.

    Parameters
    ----------
    estimator : hisisso regressor, list of them, or None
        What each stage fits; by default ``SISSORegressor(rung=1, dimension=5)``. A list gives the
        stages in order, and its last entry repeats. The first one's `features`, `units`,
        `target_unit` and `gaps` say how the table is read. Multi-task estimators are refused.
    n_stages : int or "auto"
        "auto" adds stages while they lower the error of a five-fold validation on the training
        rows. If that leads past three stages, where a formula is too long to read anyway, the
        result is the mean of this hierarchy and the five that the validation grew, which predicts
        better than any one of them. Either way, a stage that is exact is the last.
    transfers : sequence of Transfer, optional
        Other properties whose models are offered as features from the first stage on.
    random_state : int or None
        Seeds the folds of "auto", which otherwise take 0, and stages that have no seed.
    verbose : bool
        Show the progress of the whole fit, as a verbose stage does too.

    Attributes
    ----------
    model_ : Model
        The last stage's model, or that mean, which `models_` lists as one more stage.
    models_ : DataFrame
        The `models_` of every stage, with a `stage` column.
    stages_ : list
        The fitted estimator of each stage.
    n_stages_ : int
        Their number.
    refed_ : list of tuple of Expr
        The features that each offered: its model, then its components.
    transfers_ : dict
        The fitted source of each transferred column, by name.
    proved_ : bool
        As for `AutoRegressor`.
    stats_ : HierarchyStats
    """

    estimator: SymbolicRegressor | Sequence[SymbolicRegressor] | None = None
    n_stages: int | Literal["auto"] = 2
    transfers: Sequence[Transfer] | None = None
    _: KW_ONLY
    random_state: int | None = None
    verbose: bool = False

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As in scikit-learn. Names such as ``estimator__rung`` reach the default stage too."""
        stage = default_stage().get_params() if deep and self.estimator is None else {}
        own: dict[str, Any] = super().get_params(deep)
        return own | {f"estimator__{name}": value for name, value in stage.items()}

    def set_params(self, **params: Any) -> Self:
        nested = any(name.startswith("estimator__") for name in params)
        if nested and params.get("estimator", self.estimator) is None:
            params["estimator"] = default_stage()
        super().set_params(**params)
        return self

    def plan(self, X: Any, y: Any, sample_weight: Any = None, candidates: Any = None) -> Plan:
        """Estimate the expressions, subsets, memory and time of this `fit`, without running it.

        The arguments are those of `fit`. Stages and transfers must be SISSO searches.

        Returns
        -------
        Plan
            Sums over all searches, and the memory of the largest. With ``n_stages="auto"`` it is
            an upper bound, for the most stages that are tried.
        """
        return self._plan(self.problem(X, y, sample_weight, candidates))[0]

    def _plan(self, problem: Problem) -> tuple[Plan, list[int]]:
        """The plan, and how many features each stage will offer."""
        templates, intake, extended, plans = self._templates(), self.intake(), problem, []
        self._check_depth(len(templates))
        for transfer in self._transfers():
            source = transfer.estimator
            if isinstance(source, Model):
                counts, unit = [1 + len(source.components)], source.unit
            else:
                own = source_problem(source, transfer.name, problem, intake)
                if not isinstance(source, HierarchicalRegressor):
                    source = HierarchicalRegressor(source, n_stages=1)
                (plan, counts), unit = source._plan(own), own.unit
                plans.append(plan)
            offered = sum(counts) + len(counts) * len(transfer.powers)
            extended = planning.with_stand_ins(extended, offered, transfer.name, unit)
        if self.n_stages == "auto":
            depth, passes = max(stopping.MAX_STAGES, len(templates)), 1 + _defaults.FOLDS
        else:
            depth, passes = self.n_stages, 1
        plans += passes * planning.stage_plans(templates, extended, Context(), depth)
        return planning.combined(plans), planning.refed_counts(templates, depth)

    def solve(self, problem: Problem, context: Context) -> None:
        started = time.perf_counter()
        context = context.narrowed(verbose=self.verbose, seed=self.random_state)
        templates = self._templates()
        self._check_depth(len(templates))
        problem = self._with_transfers(problem, context)
        if self.n_stages == "auto" or self.n_stages > stopping.READABLE_STAGES:
            problem = replace(problem, wants_proof=False)
        grown, depth = Hierarchy(templates, problem), Depth(0)
        try:
            if self.n_stages == "auto":
                most = context.part("validation", of=1 + 1 / stopping.MAX_STAGES, label="")
                depth = validate_stages(grown, most)
            else:
                depth = Depth(self.n_stages)
            planning.check_later_stages(templates, problem, context, depth.stages)
            while (done := len(grown.refed)) < depth.stages and not grown.exact:
                grown.deepen(context.part(f"stage-{done + 1}", of=depth.stages - done))
        finally:
            # After Ctrl-C too: the finished stages, or failing those what the first one kept.
            self.refed_, begun = list(grown.refed), grown.stages[: len(grown.refed) or 1]
            if kept := [stage for stage in begun if stage.__sklearn_is_fitted__()]:
                self._keep(kept, time.perf_counter() - started, depth.errors)
        if depth.companions:
            self._average([self.refed_[-1][0], *depth.companions], problem)

    def _average(self, members: list[Expr], problem: Problem) -> None:
        self.model_, stage = averaged(members, problem), self.n_stages_ + 1
        row = models_table([problem.scored(self.model_)]).assign(stage=stage)
        self.models_ = pd.concat([self.listed, row], ignore_index=True)
        self.refed_.append(refeed(self.model_, problem.target, stage, problem)[:1])

    def _keep(
        self, stages: list[SymbolicRegressor], seconds: float, errors: Sequence[float]
    ) -> None:
        self.stages_, self.n_stages_, self.model_ = stages, len(stages), stages[-1].model_
        self.models_ = _stacked([stage.listed for stage in stages])
        each = tuple(stage.stats_ for stage in stages)
        self.stats_ = HierarchyStats(seconds, each, tuple(errors))

    def _with_transfers(self, problem: Problem, context: Context) -> Problem:
        self.transfers_: dict[str, SymbolicRegressor | Model] = {}
        transfers, extended = self._transfers(), problem
        for number, transfer in enumerate(transfers, 1):
            if transfer.name == problem.target and not isinstance(transfer.estimator, Model):
                raise InputError(f"{transfer.name!r} is the target, and cannot be a Transfer too.")
            try:
                part = context.part(f"transfer-{number}", of=len(transfers) - number + 2)
                offered = offers(transfer, self._learn(transfer, problem, part), self.intake())
            except InputError as error:
                raise InputError(f"Transfer {transfer.name!r}: {error}") from None
            extended = extended.extended(offered)
            if lost := [str(expr) for expr in offered if expr not in extended.primaries]:
                notify(
                    f"Transfer {transfer.name!r}: left out for being constant, or undefined on a "
                    f"training row or a candidate: {', '.join(lost)}."
                )
        return extended

    def _learn(
        self, transfer: Transfer, problem: Problem, context: Context
    ) -> list[tuple[Expr, ...]]:
        """Fit the source, and give what each of its stages refeeds."""
        name = transfer.name
        source = self.transfers_[name] = clone(transfer.estimator, safe=False)
        if isinstance(source, Model):
            return [refeed_saved(source, name, problem, self.intake())]
        source.fit_problem(source_problem(source, name, problem, self.intake()), context)
        if isinstance(source, HierarchicalRegressor):
            return source.refed_
        return [refeed(source.model_, name, 1, problem)]

    def supports(self) -> Support:
        fitted: list[str] = []
        for transfer in self._transfers():
            if not isinstance(transfer.estimator, Model):
                fitted += transfer.estimator.supports().fitted_models
            elif not transfer.from_other_data:
                fitted.append(transfer.name)
        typed = any(stage.supports().needs_every_feature for stage in self._templates())
        return Support(needs_every_feature=typed, fitted_models=tuple(fitted))

    def intake(self) -> Intake:
        first, *later = (template.intake() for template in self._templates())
        if any(intake.task is not None for intake in (first, *later)):
            raise InputError(
                "A hierarchy cannot refeed a model with coefficients per task. Fit one hierarchy "
                "per task, or use SISSORegressor(task=...) alone."
            )
        for intake in later:
            _check_agreement(first, intake)
        transferred: list[str] = []
        modelled: list[str | int] = []
        for transfer in self._transfers():
            if isinstance(transfer.estimator, Model):
                modelled.append(transfer.name)
            else:
                inner = transfer.estimator.intake()
                transferred += [transfer.name, *inner.transferred]
                modelled += inner.modelled
        return replace(first, transferred=tuple(transferred), modelled=tuple(modelled))

    def choices(self) -> dict[Choice, Model]:
        if self.model_ != self.stages_[-1].model_:
            return {(): self.model_}  # An average, whose depth is validated already.
        return {
            (("stage", number), *choice): model
            for number, stage in enumerate(self.stages_, 1)
            for choice, model in stage.choices().items()
        }

    def summary(self) -> pd.DataFrame:
        """The scores of each stage's best model of each size; of a deep hierarchy, its largest."""
        if "rank" not in self.models_:
            return _stacked([stage.summary() for stage in self.stages_])
        best = super().summary()
        is_deep = self.n_stages_ > stopping.READABLE_STAGES
        return best.drop_duplicates("stage", keep="last") if is_deep else best

    def _templates(self) -> list[SymbolicRegressor]:
        if self.estimator is None:
            return [default_stage()]
        given: Any = self.estimator
        templates = list(given) if isinstance(given, list | tuple) else [given]
        if not templates or not all(isinstance(each, SymbolicRegressor) for each in templates):
            raise InputError(
                f"estimator must be a hisisso regressor or a list of them, not {given!r}."
            )
        if any(isinstance(each, HierarchicalRegressor) for each in templates):
            raise InputError("A stage cannot itself be a hierarchy: raise n_stages instead.")
        return templates

    def _transfers(self) -> list[Transfer]:
        given: Any = () if self.transfers is None else self.transfers
        transfers = list(given) if isinstance(given, list | tuple) else [given]
        if not all(isinstance(each, Transfer) for each in transfers):
            raise InputError(f"transfers must be a list of Transfer objects, not {given!r}.")
        for name, times in Counter(each.name for each in transfers).items():
            if times > 1:
                raise InputError(f"transfers names the column {name!r} more than once.")
        return transfers

    def _check_depth(self, listed: int) -> None:
        if isinstance(self.n_stages, str):
            one_of("n_stages", self.n_stages, ("auto",))
        elif listed > whole("n_stages", self.n_stages, 1, MAX_STAGES):
            raise InputError(f"estimator lists {listed} stages, but n_stages is {self.n_stages}.")


def _check_agreement(first: Intake, later: Intake) -> None:
    for setting in ("features", "units", "target_unit", "gaps", "composition"):
        own, default = getattr(later, setting), getattr(Intake, setting)
        if not np.array_equal(own, default) and not np.array_equal(own, getattr(first, setting)):
            raise InputError(f"All stages share one table: set {setting} on the first stage only.")


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(tables, ignore_index=True)
    stacked.insert(0, "stage", np.repeat(np.arange(len(tables)) + 1, list(map(len, tables))))
    return stacked
