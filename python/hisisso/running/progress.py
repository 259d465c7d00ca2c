"""One bar for a whole run, with the time remaining, for terminals, notebooks and logs."""

import sys
import threading
import time
from typing import Self

from tqdm import tqdm

from ..errors import notify

_BAR = "{desc} {percentage:3.0f}% |{bar:24}| {elapsed} spent, {remaining} left"
_LINE = "{desc} {percentage:3.0f}%, {elapsed} spent, {remaining} left"
# A log gets its first line after this long, and later ones after a tenth of the time spent.
LOG_SECONDS = 30.0
# A run that is planned to take longer than this says so at its start.
LONG_SECONDS = 30.0


class Progress:
    """The share done of a run, or of a part of it. It is silent until any part `reveal`s it."""

    def __init__(self, parent: Self | None = None, weight: float = 1.0, label: str = "") -> None:
        self._parent, self._weight, self._label = parent, weight, label
        self._root: Self = parent._root if parent else self
        self._lock: threading.Lock = parent._lock if parent else threading.Lock()
        self._done = self._allotted = 0.0
        self.caption = ""  # If set, it stands for the labels of all parts within.
        self._display: _Bar | _Log | None = None
        self.planned = 0.0  # The seconds that the whole run is planned to take.
        self._announced = False

    def part(self, label: str, of: float) -> Self:
        """The next of `of` equal parts that are left. Its `label` opens those within it."""
        weight = (1 - self._allotted) / of
        self._allotted += weight
        return type(self)(self, weight, f"{self._label}{label}, " if label else self._label)

    def expect(self, seconds: float, quietly: bool) -> None:
        """This part is planned to take so long. Say so once, if that makes the whole run long."""
        part = self
        while part._parent:
            # A part beyond those that were planned for has no weight.
            seconds, part = seconds / (part._weight or 1), part._parent
        part.planned = max(part.planned, seconds)
        if seconds > LONG_SECONDS and not (quietly or part._announced):
            part._announced = True
            hint = " verbose=True shows its progress." if part._display is None else ""
            notify(f"This search is planned to take about {duration(seconds)}.{hint}")

    def reveal(self) -> None:
        with self._lock:
            if self._root._display is None:
                is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
                self._root._display = _Bar() if is_watched else _Log()

    def show(self, share: float, label: str) -> None:
        """At least this share is done. The bar never goes back."""
        with self._lock:
            gain, part = max(0.0, min(share, 1.0) - self._done), self
            label = self._label + label
            while part._parent:
                part._done += gain
                gain, part = gain * part._weight, part._parent
                label = part._label + part.caption if part.caption else label
            part._done += gain
            if part._display is not None:
                part._display.show(min(part._done, 0.9999), label)

    def close(self) -> None:
        if isinstance(self._display, _Bar):
            self._display.close()


class _Bar(tqdm):
    def __init__(self) -> None:
        super().__init__(total=1.0, bar_format=_BAR, leave=False, smoothing=0, miniters=0)

    def show(self, share: float, label: str) -> None:
        self.set_description_str(label, refresh=False)
        self.update(share - self.n)


class _Log:
    def __init__(self) -> None:
        self._started, self._due = time.monotonic(), LOG_SECONDS

    def show(self, share: float, label: str) -> None:
        if (spent := time.monotonic() - self._started) < self._due:
            return
        self._due = spent + max(LOG_SECONDS, spent / 10)
        line = tqdm.format_meter(share, 1.0, spent, prefix=label, bar_format=_LINE)
        print(line, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    for length, name in ((31_557_600, "years"), (86_400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * length:
            return f"{seconds / length:.3g} {name}"
    return f"{seconds:.3g} seconds"
