"""Each module here is a suite, found by its name.

A suite has a docstring, which is its help; `run(corpora, options, report)`; and, if it takes
flags of its own, `add_arguments(parser)`. It imports textkin and the peers inside functions,
so that one system's libraries never count towards another's memory.
"""
