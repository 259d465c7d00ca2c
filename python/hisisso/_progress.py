"""A progress line with the time remaining, for terminals, notebooks and logs."""

import sys

from ._stopping import check_stop

_FORMAT = "{desc} {percentage:3.0f}% |{bar:24}| {elapsed} spent, {remaining} left"


class Progress:
    """Shows which share of a job is done, on standard error. It is silent unless `visible`."""

    def __init__(self, visible: bool) -> None:
        self._bar = None
        if visible:
            from tqdm import tqdm

            interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
            self._bar = tqdm(
                total=1.0,
                bar_format=_FORMAT,
                leave=False,
                smoothing=0,
                miniters=0,
                mininterval=0.1 if interactive else 10.0,
            )

    def show(self, share: float, label: str) -> None:
        """Every search reports here often, so this is also where one on a thread is stopped."""
        check_stop()
        if self._bar is not None:
            self._bar.set_description_str(label, refresh=False)
            self._bar.update(max(0.0, min(share, 0.9999) - self._bar.n))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
