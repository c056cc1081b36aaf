"""What the usual column names mean."""

import re
import unicodedata


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


BODY_NAMES = _names(
    "text texts body content contents message description review comment comments document doc "
    "sentence utterance tweet abstract article question query feedback narrative complaint post "
    "texto texte testo tekst inhalt nachricht beschreibung 文本 内容 текст"
)
TITLE_NAMES = _names("title subject summary headline titel betreff titre 标题")
LABEL_NAMES = _names(
    "label labels class classes category categories target topic topics intent queue sentiment "
    "tag tags classification kategorie klasse catégorie categoria categoría etiqueta 标签 类别"
)
ID_NAMES = _names("id uid uuid guid")
TOTAL_NAMES = _names(
    "total totals grandtotal sum count summe gesamt gesamtergebnis totalgénéral totale totaal suma "
    "合计 总计 合計 итого"
)
_ROW_NAMES = _names(
    "ticket row doc document record message case issue item text review tweet post example "
    "email mail article comment"
)
_KNOWN_NAMES = BODY_NAMES | TITLE_NAMES | LABEL_NAMES | ID_NAMES


def words_of(name: str) -> list[str]:
    """
    >>> words_of(" ticketText_1 ")
    ['ticket', 'text', '1']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name[:200]))
    return re.findall(r"[^\W_]+", spaced.casefold())


def key_of(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return "".join(words_of(name)) or name


def is_named(name: str, names: frozenset[str]) -> bool:
    """Whether the name is one of `names`, or ends in one, as `Ticket text` does."""
    words = [word for word in words_of(name) if not word.isdigit()]
    if words[-1:] == ["name"]:
        words.pop()
    return 0 < len(words) <= 3 and words[-1] in names


def is_known(name: str) -> bool:
    """Whether the name is exactly one of the usual ones."""
    return key_of(name) in _KNOWN_NAMES or is_row_id(name)


def is_row_id(name: str) -> bool:
    """`id`, `ticket_id` or `Ticket #`, but not `customer_id`."""
    key = key_of(name.replace("#", " id"))
    stem = re.sub("(id|number|no)$", "", key)
    return key in ID_NAMES or (stem != key and stem in _ROW_NAMES)
