import pytest

from textkin.errors import InputError
from textkin.study.compare.candidates import alternatives, grid


def test_alternatives_of_several_parameters_multiply():
    assert alternatives("medoid: eta=2..3, theta=0, gamma=0|0.1") == (
        "medoid:eta=2,theta=0,gamma=0",
        "medoid:eta=2,theta=0,gamma=0.1",
        "medoid:eta=3,theta=0,gamma=0",
        "medoid:eta=3,theta=0,gamma=0.1",
    )


def test_sizes_alone_select_by_chi_square_and_repeats_count_once():
    assert [each.name for each in grid(["nb", "nb"], sizes=[5, "5"])] == ["nb / chi2 5"]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("knn:n_neighbors=20..2", "not a range"),
        ("medoid:gamma=0.1..0.5", "list the values"),
        ("knn:n_neighbors=0..3", "from 1 up"),
        ("knn:n_neighbors=1..999999999", "over 1,000 alternatives"),
        ("knn:n_neighbors=3|", "whole number"),
        ("knn:k=2..5", "no parameter 'k'"),
        ("knn|svm", "no method"),
    ],
)
def test_bad_alternatives_are_refused(method, message):
    with pytest.raises(InputError, match=message):
        grid([method])
