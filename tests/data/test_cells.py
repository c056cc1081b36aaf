from hypothesis import given
from hypothesis import strategies as st

from textkin.data.cells import guarded, unguarded

cells = st.text(st.sampled_from("=+-@'\" \t\r\n,;1.aé"), max_size=6)


@given(st.lists(cells))
def test_the_guard_is_reversible(texts):
    assert unguarded(guarded(texts)) == texts
