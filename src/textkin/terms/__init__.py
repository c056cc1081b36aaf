"""One term-by-class count table, the scores over it, and selection by them."""
