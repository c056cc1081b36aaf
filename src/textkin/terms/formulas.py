"""The scores as their papers write them: a value for each term and class. Higher is better."""

from collections.abc import Callable

import numpy as np

from textkin.kernels.arrays import Doubles
from textkin.terms.count_table import Contingency

Formula = Callable[[Contingency], Doubles]

_SMOOTHING = 0.5
_LEAST_RATE = 0.0005  # Forman's (2003) bound, which keeps the normal quantile finite.


def frequency(t: Contingency) -> Doubles:
    return t.a + t.b


def class_frequency(t: Contingency) -> Doubles:
    return t.a


def mutual_information(t: Contingency) -> Doubles:
    return _information(t.a, t.term, t.label, t.n)


def information_gain(t: Contingency) -> Doubles:
    """One class's share of what the term's presence and absence tell about all classes."""
    return mutual_information(t) + _information(t.c, t.n - t.term, t.label, t.n)


def class_information_gain(t: Contingency) -> Doubles:
    """What the term tells about this class against the rest."""
    return information_gain(t) + information_gain(Contingency(t.b, t.term, t.n - t.label, t.n))


def gain_ratio(t: Contingency) -> Doubles:
    return _ratio(information_gain(t), _term_entropy(t))


def class_gain_ratio(t: Contingency) -> Doubles:
    return _ratio(class_information_gain(t), _term_entropy(t))


def chi_square(t: Contingency) -> Doubles:
    margins = (t.a + t.b) * (t.c + t.d) * (t.a + t.c) * (t.b + t.d)
    return _ratio(t.n * (t.a * t.d - t.b * t.c) ** 2, margins)


def odds_ratio(t: Contingency) -> Doubles:
    e = _SMOOTHING
    return np.log2((t.a + e) * (t.d + e) / ((t.b + e) * (t.c + e)))


def binormal_separation(t: Contingency) -> Doubles:
    from scipy.special import ndtri

    inside = np.clip(_ratio(t.a, t.a + t.c), _LEAST_RATE, 1 - _LEAST_RATE)
    outside = np.clip(_ratio(t.b, t.b + t.d), _LEAST_RATE, 1 - _LEAST_RATE)
    separation: Doubles = np.abs(ndtri(inside) - ndtri(outside))
    return separation


def gini(t: Contingency) -> Doubles:
    return _ratio(t.a, t.label) ** 2 * _ratio(t.a, t.term) ** 2


def ambiguity(t: Contingency) -> Doubles:
    return _ratio(t.a, t.term)


def distinguishing_feature_selector(t: Contingency) -> Doubles:
    return _ratio(t.a, t.term) / (_ratio(t.c, t.label) + _ratio(t.b, t.b + t.d) + 1)


def term_relatedness(t: Contingency, one: float = 1.0) -> Doubles:
    """1 - TRL (Basu and Murthy 2016). Their 1 + P(x) is `one` + x with `one` at N."""
    a, smaller, larger = t.a, np.minimum(t.term, t.label), np.maximum(t.term, t.label)
    share = _ratio(t.label, t.n)
    entropy = -share * np.log(np.where(share > 0, share, 1))
    nested = entropy * (one + a) / (one + larger)
    overlapping = entropy * _ratio(a, t.term) * _ratio(smaller - a, larger - a)
    return np.select([a == 0, a == larger, a == smaller], [0.0, 1.0, nested], overlapping)


def printed_term_relatedness(t: Contingency) -> Doubles:
    return term_relatedness(t, one=t.n)


def symmetrical_strength(t: Contingency) -> Doubles:
    """SSNG (Agnihotri et al. 2016)."""
    e = _SMOOTHING
    uncertainty = _ratio(2 * t.gain * t.n, t.term + t.label)
    membership = np.log2(e + (e + t.a * t.d) / (e + t.b * t.c))
    strength = t.a * np.log2((t.a * t.n + e) / (t.term * t.label + e))
    nature = np.abs(t.a - t.b) / (t.term + e)
    summed = uncertainty + membership + strength
    weighted: Doubles = summed**2 * summed * (nature**2) ** 2  # Squares spare a slow power call.
    return weighted


def _ratio(top: Doubles | float, bottom: Doubles | float) -> Doubles:
    """0 where `bottom` is 0."""
    return top / np.where(bottom > 0, bottom, np.inf)


def _information(joint: Doubles, row: Doubles, column: Doubles, n: float) -> Doubles:
    """p(x, y) log p(x, y) / (p(x) p(y)), from counts."""
    lift = _ratio(joint * n, row * column)
    return _ratio(joint, n) * np.log2(np.where(lift > 0, lift, 1))


def _term_entropy(t: Contingency) -> Doubles:
    present, absent = t.term, t.n - t.term
    return _information(present, present, present, t.n) + _information(absent, absent, absent, t.n)
