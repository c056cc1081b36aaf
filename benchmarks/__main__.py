"""Run one suite on a folder of corpora, and print its results as Markdown tables."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path
from types import ModuleType

from benchmarks import suites
from benchmarks.corpora import CorpusError, find_corpora
from benchmarks.report import Report

DEFAULT_SUITE = "peers"


def main(arguments: list[str]) -> int:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    if not arguments or arguments[0] not in names:
        arguments = [DEFAULT_SUITE, *arguments]
    suite = importlib.import_module(f"{suites.__name__}.{arguments[0]}")
    parser = _parser(suite, names)
    options = parser.parse_args(arguments)
    try:
        corpora = find_corpora(options.folder, options.only)
        report = Report(options.suite, options.json)
        suite.run(corpora, options, report)
    except CorpusError as error:
        parser.error(str(error))
    return report.finish()


def _parser(suite: ModuleType, names: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=suite.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suite", choices=names, help=f"{DEFAULT_SUITE}, if left out")
    parser.add_argument(
        "folder", type=Path, help="a subfolder for each corpus, with train.parquet and test.parquet"
    )
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="a corpus to run; repeatable"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    if hasattr(suite, "add_arguments"):
        suite.add_arguments(parser)
    return parser


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
