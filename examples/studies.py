"""What the studies share: their command line, their course, and where their results go."""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

from matplotlib import pyplot

import hisisso as hs


@dataclass(frozen=True)
class Output:
    folder: Path

    def save_table(self, name, table, show=True):
        hs.write_table(table, self.folder / f"{name}.csv")
        if show:
            print(table.to_string(float_format="{:.4f}".format))

    def save_figure(self, name, figure):
        figure.savefig(self.folder / f"{name}.png", dpi=130)
        pyplot.close(figure)

    def save_model(self, name, model):
        model.save(self.folder / f"{name}.json")
        (self.folder / f"{name}.txt").write_text(f"{model}\n", encoding="utf-8")


def parser(docstring, folder):
    parser = argparse.ArgumentParser(description=docstring.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, default=folder, metavar="FOLDER")
    parser.add_argument("--quick", action="store_true", help="tiny searches, to see that it runs")
    return parser


def run(study, analyses):
    study.folder.mkdir(parents=True, exist_ok=True)
    for analysis in analyses:
        started = time.perf_counter()
        print(f"\n== {analysis.__doc__}", flush=True)
        analysis(study)
        print(f"({time.perf_counter() - started:.0f} s)")
    print(f"\nThe tables and figures are in {study.folder}.")


def start(main):
    try:
        main()
    except (hs.InputError, OSError) as error:
        raise SystemExit(f"Error: {error}") from None
