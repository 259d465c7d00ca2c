"""The multi-layer perceptron of Loftis et al., on PyTorch."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import check_random_state

from .._engine import resolve_threads
from .._parameters import real, whole
from ..errors import require
from ..estimation.problem import Problem
from ..running.context import Context
from ..tables.columns import Array, Rows
from .tabular import TabularRegressor


@dataclass(eq=False, repr=False)
class MLP(TabularRegressor):
    """The network of Loftis et al., J. Phys. Chem. A 125, 435 (2021), sections 2.2 and 2.5.

    ReLU layers with dropout are trained by Adam on the mean absolute error. Numeric columns are
    scaled to the training rows' range, and text columns, such as the space group, are coded in
    binary digits. It needs the `mlp` extra.

    Parameters
    ----------
    hidden_layers : sequence of int
        The width of each hidden layer.
    dropout : float
        The share of each hidden layer that is dropped in a training step.
    epochs : int
    batch_size, learning_rate
        The paper does not give these.
    features : list of str, optional
        The columns to use; by default all.
    random_state : int, optional
    n_jobs : int, optional
        Threads; by default all cores.

    Attributes
    ----------
    layers_ : list of (weight, bias) tensors
    scaler_ : MinMaxScaler
    categories_ : dict
        The categories of each text column.
    """

    hidden_layers: Sequence[int] = (1024,) * 5
    dropout: float = 0.2
    epochs: int = 30
    batch_size: int = 32
    learning_rate: float = 0.001
    features: Any = None
    random_state: int | None = None
    n_jobs: int | None = None

    def _fit(self, numbers: Array, codes: Rows, problem: Problem, context: Context) -> None:
        self._check_settings()
        self.scaler_ = MinMaxScaler().fit(self._inputs(numbers, codes))
        inputs = self.scaler_.transform(self._inputs(numbers, codes))
        y, weights, self._threads = problem.y, problem.shares * len(problem.y), context.n_jobs
        with _torch(self._threads) as torch:
            # A generator of its own keeps fits that run side by side reproducible.
            seed = check_random_state(context.seed).randint(2**31)
            generator = torch.Generator().manual_seed(int(seed))
            widths = [inputs.shape[1], *self.hidden_layers, 1]
            self.layers_ = [_layer(torch, *pair, generator) for pair in pairwise(widths)]
            data = (torch.tensor(part, dtype=torch.float32) for part in (inputs, y, weights))
            self._train(torch, generator, *data)

    def _train(self, torch: Any, generator: Any, inputs: Any, y: Any, weights: Any) -> None:
        parameters = [tensor for layer in self.layers_ for tensor in layer]
        optimizer = torch.optim.Adam(parameters, lr=self.learning_rate, fused=True)
        for _ in range(self.epochs):
            for batch in torch.randperm(len(y), generator=generator).split(self.batch_size):
                misses = self._forward(inputs[batch], generator) - y[batch]
                (weights[batch] * misses.abs()).mean().backward()
                optimizer.step()
                optimizer.zero_grad()

    def _predict(self, numbers: Array, codes: Rows) -> Array:
        inputs = self.scaler_.transform(self._inputs(numbers, codes))
        with _torch(self._threads) as torch, torch.no_grad():
            return np.asarray(self._forward(torch.tensor(inputs, dtype=torch.float64)).numpy())

    def _forward(self, values: Any, generator: Any = None) -> Any:
        """The network's output; with a generator, under dropout."""
        *hidden, last = ((w.to(values.dtype), b.to(values.dtype)) for w, b in self.layers_)
        for weight, bias in hidden:
            values = (values @ weight + bias).relu()
            if generator is not None:
                kept = values.new_empty(values.shape).bernoulli_(
                    1 - self.dropout, generator=generator
                )
                values = values * kept / (1 - self.dropout)
        return (values @ last[0] + last[1])[:, 0]

    def _inputs(self, numbers: Array, codes: Rows) -> Array:
        digits = [
            (column[:, None] >> np.arange(len(categories).bit_length())) & 1
            for column, categories in zip(codes.T, self.categories_.values(), strict=True)
        ]
        return np.hstack([numbers, *digits])

    def _check_settings(self) -> None:
        real("dropout", self.dropout, 0, 0.99)
        for name in ("hidden_layers", "epochs", "batch_size"):
            for count in np.atleast_1d(getattr(self, name)).tolist():
                whole(name, count, 1)


def _layer(torch: Any, inputs: int, outputs: int, generator: Any) -> tuple[Any, Any]:
    weight = torch.nn.init.xavier_uniform_(torch.empty(inputs, outputs), generator=generator)
    return weight.requires_grad_(), torch.zeros(outputs, requires_grad=True)


@contextmanager
def _torch(n_jobs: int | None) -> Iterator[Any]:
    threads = resolve_threads(n_jobs)  # First: as PyTorch starts, it resets OpenMP's limit.
    torch = require("torch", "mlp")
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield torch
    finally:
        torch.set_num_threads(before)
