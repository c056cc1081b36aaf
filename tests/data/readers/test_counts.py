import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.data.readers.counts import is_count_matrix, read_counts
from textkin.errors import InputError

COUNTS = [[2, 0, 1], [0, 0, 0], [0, 3, 0]]
ARFF = """% A comment
@RELATION r
@attribute aa numeric
@attribute 'b b' integer
@attribute cc real
@attribute class {1,'2, or so'}
@data
"""
FILES = {
    "sparse.mat": "3 3 3\n1 2 3 1\n\n2 3\n",
    "dense.mat": "3 3\n2 0 1\n0 0 0\n0 3 0\n",
    "sparse.arff": ARFF + "{0 2, 2 1}\n{3 '2, or so'}\n{1 3,3 1}\n",
    "dense.arff": ARFF + "2,0,1,1\n0,0,0,'2, or so'\n0,3,0,1\n",
    "from-one.svm": "# A comment\n+1 3:1 1:2\n2 # none\n1 qid:4 2:3\n",
    "from-zero.txt": "1 0:2 2:1\n2\n1 1:3\n",
}


@pytest.fixture
def matrix(saved):
    def save(name, content):
        saved("1\n2\n1\n", f"{name}.rclass")
        return saved(content, name)

    return save


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_matrix(matrix, name):
    path = matrix(name, FILES[name])
    corpus = read_counts(path)
    assert is_count_matrix(path)
    assert corpus.counts.toarray().tolist() == COUNTS
    assert corpus.labels == ["1", "2, or so" if "arff" in name else "2", "1"]
    assert corpus.terms == (["aa", "b b", "cc"] if "arff" in name else None)


def test_text_is_not_taken_for_a_matrix(saved):
    assert not is_count_matrix(saved("1 call at 10:30\n2 see 3:16\n", "data.txt"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mat", "3 3 3\n1 2 4 1\n\n2 3\n", "row 1 has a column number out of range"),
        ("a.mat", "3 3 3\n1 2 3\n\n2 3\n", "line 2"),
        ("a.mat", "999999999999 3 3\n1 2\n", "header"),
        ("a.mat", "2 3 2\n1 2\n2 3\n", "3 names"),
        ("a.svm", "1 1:nan\n", "not finite"),
        ("a.svm", "1 1:1 1:2\n", "twice"),
        ("a.svm", "1 2000000000:1\n", "limit"),
        ("a.arff", ARFF + "{3 other}\n", "line 8: the class 'other'"),
        ("a.arff", ARFF + "{0 1, 1", "must end"),
    ],
)
def test_a_faulty_matrix_is_refused(matrix, name, content, message):
    with pytest.raises(InputError, match=message):
        read_counts(matrix(name, content))


@settings(max_examples=200)
@given(st.sampled_from(list(FILES)), st.integers(0, 200), st.text("019-.:, {}'\n", max_size=3))
def test_a_mutated_matrix_is_sound_or_refused(matrix, name, place, patch):
    place %= len(FILES[name])
    try:
        corpus = read_counts(matrix(name, FILES[name][:place] + patch + FILES[name][place + 1 :]))
    except InputError:
        return
    corpus.counts.check_format()
    assert corpus.counts.shape[0] == len(corpus.labels)


def test_the_public_arff_file(public_files):
    corpus = read_counts(public_files / "oh0.wc.arff")
    assert (corpus.counts.shape, len(set(corpus.labels))) == ((1_003, 3_182), 10)
