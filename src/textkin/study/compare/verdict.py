"""Says what won a comparison, and whether its lead could be chance."""

from textkin.study.compare.comparison import Comparison
from textkin.study.compare.significance import LEVEL
from textkin.study.compare.tables import HEADINGS


def verdict(comparison: Comparison) -> str:
    means, metric = comparison.means().mean(axis=0), HEADINGS[comparison.scoring.metric]
    best, several = int(means.argmax()), len(comparison.corpora) > 1
    name = comparison.candidates[best].name
    figure = f"{'mean ' * several}{metric}"
    if len(means) == 1:
        return f"{name} is the only candidate, with a {figure} of {means[best]:.3f}."
    if ties := int((means == means[best]).sum()) - 1:
        name += f", tied with {ties:,} more,"
    certainty = _over_corpora(comparison, best) if several else _on_one_corpus(comparison, best)
    return f"{name} has the best {figure}, {means[best]:.3f}, {certainty}."


def _over_corpora(comparison: Comparison, best: int) -> str:
    means, test = comparison.means(), comparison.friedman
    wins = int((means[:, best] == means.max(axis=1)).sum())
    assert test is not None
    ranks = "differ significantly" if test.p < LEVEL else "differ no more than chance could explain"
    return f"and is best on {wins} of {len(means)} corpora; the candidates' ranks {ranks}"


def _on_one_corpus(comparison: Comparison, best: int) -> str:
    corpus = comparison.corpora[0]
    p_values = comparison.p_values(corpus)
    tested = [p for p in p_values if p is not None]
    if not tested:
        return "but one split cannot tell a real lead from chance"
    if (own := p_values[best]) is not None:
        lead = f"its lead over {comparison.candidates[comparison.reference(corpus)].name}"
        return f"and {lead} is significant" if own < LEVEL else f"but {lead} could be chance"
    beaten = sum(p < LEVEL for p in tested)
    if not beaten:
        return "but its lead could be chance"
    if beaten == len(tested):
        return "and its lead is significant"
    return f"and is significantly ahead of {beaten:,} of the other {len(tested):,} candidates"
