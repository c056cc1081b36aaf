"""Makes `python -m textkin` the same as the `textkin` command."""

import sys

from textkin.cli import main

if __name__ == "__main__":
    sys.exit(main())
