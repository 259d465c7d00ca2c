"""`hisisso export`."""

from . import terminal
from .outputs import ExportOptions, ModelPath, write_and_show


def export(model_file: ModelPath, exports: ExportOptions) -> None:
    """Print a saved model's formula, or write it as LaTeX or Python."""
    from ..model import load, model_of

    exports.check([], [model_file])
    model = model_of(load(model_file))
    write_and_show(exports.outputs(model), lambda _: terminal.show(model))
