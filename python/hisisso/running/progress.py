"""Progress with the time remaining, for terminals, notebooks and logs, and stopping on request."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_BAR = "{desc} {percentage:3.0f}% |{bar:24}| {elapsed} spent, {remaining} left"
_LINE = "{desc} {percentage:3.0f}%, {elapsed} spent, {remaining} left"
# A log gets its first line after this long, and later ones after a tenth of the time spent.
LOG_SECONDS = 30.0

_part: ContextVar[str] = ContextVar("part", default="")
_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Progress:
    """Shows which share of a job is done, on standard error. It is silent unless `visible`."""

    def __init__(self, visible: bool) -> None:
        self._display: _Bar | _Log | None = None
        if visible:
            is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
            self._display = _Bar() if is_watched else _Log()

    def show(self, share: float, label: str) -> None:
        """Every search reports here often, so this is also where one on a thread is stopped."""
        if (event := _stop.get()) and event.is_set():
            raise KeyboardInterrupt
        if self._display:
            self._display.show(min(share, 0.9999), _part.get() + label)

    def close(self) -> None:
        if isinstance(self._display, _Bar):
            self._display.close()


@contextmanager
def part(name: str) -> Iterator[None]:
    """Start the labels of the searches within by `name`, such as that of a stage."""
    token = _part.set(f"{_part.get()}{name}, ")
    try:
        yield
    finally:
        _part.reset(token)


def stop_on(event: threading.Event) -> None:
    """Ctrl-C reaches only the main thread. This one's fits end soon after `event` is set."""
    _stop.set(event)


class _Bar:
    def __init__(self) -> None:
        from tqdm import tqdm

        self._bar = tqdm(total=1.0, bar_format=_BAR, leave=False, smoothing=0, miniters=0)

    def show(self, share: float, label: str) -> None:
        self._bar.set_description_str(label, refresh=False)
        self._bar.update(max(0.0, share - self._bar.n))

    def close(self) -> None:
        self._bar.close()


class _Log:
    def __init__(self) -> None:
        self._started, self._due = time.monotonic(), LOG_SECONDS

    def show(self, share: float, label: str) -> None:
        if (spent := time.monotonic() - self._started) < self._due:
            return
        from tqdm import tqdm

        self._due = spent + max(LOG_SECONDS, spent / 10)
        line = tqdm.format_meter(share, 1.0, spent, prefix=label, bar_format=_LINE)
        print(line, file=sys.stderr, flush=True)
