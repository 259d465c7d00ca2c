"""Ctrl-C reaches only the main thread. Fits on other threads are stopped through an event."""

import threading

_this_thread = threading.local()


def stop_on(event: threading.Event) -> None:
    """Make the fits on this thread end soon after `event` is set."""
    _this_thread.event = event


def check_stop() -> None:
    """Raise KeyboardInterrupt if this thread was asked to stop."""
    if (event := getattr(_this_thread, "event", None)) and event.is_set():
        raise KeyboardInterrupt
