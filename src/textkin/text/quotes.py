"""Parts a reply's own words from the earlier messages that it quotes."""

import re
from functools import cache, partial

import numpy as np

from textkin.kernels.arrays import Bytes, Mask
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import span
from textkin.kernels.steps import Step
from textkin.text.tokens import Tokens, tokenize

_FROM = "From|Von|De|Da|Van|Från|Fra|Od|От|发件人|差出人|보낸 사람"
_SENT = "Sent|Date|Gesendet|Datum|Envoyé|Enviado|Enviada|Enviado el|Enviada em|Inviato"
_SENT += "|Verzonden|Skickat|Sendt|Wysłano|Отправлено|发送时间|送信日時|보낸 날짜"
_WROTE = "wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|napisał|写道"

# Every pattern that scans a whole text starts with a fixed string, which is sought much faster.
_OUTLOOK_HEADER = re.compile(
    rf"\n[ *]*(?:{_FROM}) ?[:：][^\n]{{0,300}}\n(?:[^\n]{{0,300}}\n)?[ *]*(?:{_SENT}) ?[:：]"
)
_BANNER = re.compile(r"-- ?(?:Original|Forwarded) [Mm]essage ?--")
_COLON_BEFORE_TEXT = re.compile(r":(?:[ \t]*\r?\n(?!\s{0,9}>)| >)")
_MARKED_LINES = re.compile(r"\n {0,3}>[^\n]*(?:\n {0,3}>[^\n]*)*")
# These two are tried on a line or two above a quote.
_WROTE_COLON = re.compile(rf"(?:{_WROTE})[^\n:]{{0,80}}:$")
_DATE_OPENING = re.compile(r"(?:^|\s)(?:On|Am|Le|El|Em|Il|Op|Den) [^\n]{0,12}\d")
_LONGEST_ATTRIBUTION = 160  # Characters.
_HEADING, _VERB, _COLON, _DASH, _MARK, _CUE_SLOTS = 1, 2, 4, 8, 16, 1 << 16
_SPACE, _NEWLINE = b" \n"


def marking_quotes(tokens: Tokens, tokenizer: int) -> tuple[Mask, Step]:
    """A step that marks the texts for which `own_words` is worth its time, and counts them."""
    may_quote = np.empty(len(tokens.starts) - 1, np.bool_)
    return may_quote, partial(_mark_quotes, tokens, _cues(tokenizer), may_quote)


def own_words(text: str) -> str | None:
    """The text without its quotes, or None if it has no quote or nothing else.

    >>> own_words("Still broken.\\n\\nOn 3 May, Support wrote:\\n> Try again.\\nAnn")
    'Still broken.\\nAnn'
    >>> own_words("See below\\nFrom: Support\\nSent: 3 May 2026\\n\\nTry again.")
    'See below'
    """
    if ":" not in text and ">" not in text and "：" not in text:
        return None
    own = text[: _start_of_thread(text)]
    if ">" in own:
        *above_quotes, last = _MARKED_LINES.split(f"\n{own}")
        if above_quotes:
            own = "".join([*(_without_attribution(part.rstrip()) for part in above_quotes), last])
    return None if own == text else own.strip("-_ \t\r\n") or None


def _start_of_thread(text: str) -> int:
    """Of one that has no ">" at its lines' starts, and so runs to the end of the text."""
    found = _OUTLOOK_HEADER.search(text), _BANNER.search(text)
    end = min((match.start() for match in found if match), default=len(text))
    for colon in _COLON_BEFORE_TEXT.finditer(text, 0, end):
        first, last = max(0, colon.start() - _LONGEST_ATTRIBUTION), colon.start() + 1
        if (start := _dated_attribution(text[first:last])) is not None:
            return first + start
    return end


def _dated_attribution(ending: str) -> int | None:
    """Where one such as "On 3 May, Ann wrote:" starts, if the text ends in it."""
    if not _WROTE_COLON.search(ending):
        return None
    return max((match.start() for match in _DATE_OPENING.finditer(ending)), default=None)


def _without_attribution(above_quote: str) -> str:
    """A line such as "My card was declined:" is no attribution, and stays."""
    if not above_quote.endswith(":"):
        return above_quote
    ending = above_quote[-_LONGEST_ATTRIBUTION:]
    if (start := _dated_attribution(ending)) is not None:
        return above_quote[: start - len(ending)].rstrip()
    rest, _, line = above_quote.rpartition("\n")
    is_attribution = len(line) <= len(ending) and ("@" in line or _WROTE_COLON.search(line))
    return rest.rstrip() if is_attribution else above_quote


@cache
def _cues(tokenizer: int) -> Bytes:
    """What a token may be, by the low bits of its hash. Chance matches only cost a closer look."""
    words = {_HEADING: f"{_SENT}|Message", _VERB: _WROTE, _COLON: ":", _DASH: "-", _MARK: ">"}
    cues = np.zeros(_CUE_SLOTS, np.uint8)
    for cue, phrases in words.items():
        tokens = tokenize(phrases.split("|"), tokenizer)
        cues[tokens.hashes[tokens.starts[1:] - 1] % np.uint64(_CUE_SLOTS)] |= cue  # Last words.
    return cues


@kernel
def _mark_quotes(tokens: Tokens, cues: Bytes, out: Mask) -> int:
    """Every quote has "Sent:", "message --", "wrote" and then a colon, or a line's opening ">"."""
    marked = 0
    for row in range(len(out)):
        seen = before = 0
        out[row] = False
        for token in span(tokens.starts[row], tokens.starts[row + 1]):
            cue = int(np.int64(cues[tokens.hashes[token] & np.uint64(_CUE_SLOTS - 1)]))
            if not cue:
                before = 0
                continue
            if (before & _HEADING and cue & (_COLON | _DASH)) or (seen & _VERB and cue & _COLON):
                out[row] = True
            if cue & _MARK:
                place = max(int(np.int64(tokens.begins[token])) - 1, 0)
                while place > 0 and tokens.text[place] == _SPACE:
                    place -= 1
                out[row] |= token == tokens.starts[row] or tokens.text[place] == _NEWLINE
            seen, before = seen | cue, cue
        marked += out[row]
    return marked
