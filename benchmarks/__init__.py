"""textkin beside its peers. From the repository's root: `python -m benchmarks --help`."""
