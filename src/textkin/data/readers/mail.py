"""Reads mail, as .eml or mbox files. A mail's text is its subject and its decoded body."""

import re
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from html.parser import HTMLParser
from itertools import chain

from textkin.data import limits
from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.readers.source import Source, without_compression_suffix
from textkin.errors import InputError

# A "From " line starts a mail only above a header: not every program escapes the others.
_MAIL_START = re.compile(rb"^From [^\n]{0,998}\n(?=[\w-]{1,76}:)", re.MULTILINE)
_LONGEST_START = 1_100
_MBOX_START = re.compile(rb"From (\S+ +\w{3} \w{3} [^\n]*|-?\s*)\n[\w-]+:")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
# Mail programs write these supersets under the narrower names.
_SUPERSETS = {
    "us-ascii": None,
    "unknown-8bit": None,
    "iso-8859-1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "windows-874": "cp874",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "ks_c_5601-1987": "cp949",
}
_HIDDEN_TAGS = frozenset({"script", "style", "title"})
_LINE_TAGS = frozenset("br p div li tr td th hr blockquote pre h1 h2 h3 h4 h5 h6".split())  # noqa: SIM905


def looks_like_mbox(start: bytes) -> bool:
    return bool(_MBOX_START.match(start))


def read_eml(source: Source, options: ReadOptions) -> Table:
    batch = Batch({"text": [eml_text(source, source.notes)]}, all_text=True)
    return Table(source.name, "eml", ["text"], lambda: iter([batch]), source.notes, row_count=1)


def eml_text(source: Source, notes: list[str]) -> str:
    content = bytearray()
    for block in source.blocks():
        content += block
        limits.check_mail(len(content), source.name)
    return _Mail(source.name, source.encoding, notes).text(bytes(content))


def read_mbox(source: Source, options: ReadOptions) -> Table:
    """Where labels are needed, the mailbox's name is the label of its mails."""
    label = source.path and options.labelled and without_compression_suffix(source.path).stem

    def read() -> Iterator[Batch]:
        for texts in mbox_texts(source, source.notes):
            labels = {"label": [label] * len(texts)} if label else {}
            yield Batch({"text": texts, **labels}, all_text=True)

    return Table(source.name, "mbox", ["text", "label"] if label else ["text"], read, source.notes)


def mbox_texts(source: Source, notes: list[str]) -> Iterator[list[str]]:
    """The texts of the mails that end in each block of the file."""
    waiting, count = bytearray(), 0
    for block in chain(source.blocks(), [b""]):
        searched = max(1, len(waiting) - _LONGEST_START)
        waiting += block
        ends = [found.start() for found in _MAIL_START.finditer(waiting, searched)]
        texts, start = [], 0
        for end in ends if block or not waiting else [len(waiting)]:
            count += 1
            mail = _Mail(f"{source.name}, mail {count:,}", source.encoding, notes)
            texts.append(mail.text(_ESCAPED_FROM.sub(rb"\1", bytes(waiting[start:end]))))
            start = end
        del waiting[:start]
        limits.check_mail(len(waiting), f"{source.name}, mail {count + 1:,}")
        yield texts


class _Mail:
    def __init__(self, name: str, encoding: str | None, notes: list[str]) -> None:
        self._name, self._encoding, self._notes = name, encoding or "utf-8", notes

    def text(self, content: bytes) -> str:
        try:
            # The parser's old policy is several times faster, as it leaves the headers alone.
            message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"))
        except RecursionError:
            raise limits.too_deep(self._name) from None
        if not message.keys():
            raise InputError(f"{self._name} is not a mail: it has no headers. Export it again.")
        parts = [self._subject(message), self._body(message, depth=1)]
        return "\n".join(filter(None, map(str.strip, parts))).replace("\r\n", "\n")

    def _subject(self, message: Message) -> str:
        subject = message.get("Subject", "")
        try:
            pieces = decode_header(subject)
            if pieces[0][1] == "unknown-8bit":
                pieces = decode_header(self._decoded(pieces[0][0], None))
        except HeaderParseError:
            pieces = [(str(subject), None)]
        words = (
            piece
            if isinstance(piece, str)
            else self._decoded(piece, charset or "raw-unicode-escape")
            for piece, charset in pieces
        )
        return " ".join("".join(words).split())

    def _body(self, part: Message, depth: int) -> str:
        if depth > limits.MAX_NESTING:
            raise limits.too_deep(self._name)
        if "Content-Transfer-Encoding" in part:  # The parser would not decode "base64 ".
            part.replace_header(
                "Content-Transfer-Encoding", str(part["Content-Transfer-Encoding"]).strip()
            )
        kind, content = part.get_content_type(), part.get_payload(decode=True)
        if depth > 1 and (part.get_content_disposition() == "attachment" or part.get_filename()):
            return ""
        if kind in ("text/plain", "text/html") and isinstance(content, bytes):
            text = self._decoded(content, part.get_content_charset())
            return text if kind == "text/plain" else _HtmlText().of(text)
        if not kind.startswith("multipart/"):
            return ""
        if not part.is_multipart():
            raise InputError(f"{self._name} is damaged: its parts are missing. Export it again.")
        parts = [each for each in part.get_payload() if isinstance(each, Message)]
        if kind == "multipart/alternative":
            parts.sort(key=lambda each: each.get_content_type() != "text/plain")
        bodies = filter(None, (self._body(each, depth + 1).strip() for each in parts))
        return "\n".join(bodies) if kind == "multipart/mixed" else next(bodies, "")

    def _decoded(self, content: bytes, charset: str | None) -> str:
        """One bad mail among thousands is reported, and does not stop the rest."""
        encoding = _SUPERSETS.get(charset or "us-ascii", charset) or self._encoding
        try:
            return content.decode(encoding)
        except (LookupError, ValueError):
            note = (
                f"{self._name} is not in the encoding that it states, so some characters may be "
                "lost. If it states none, name one with --encoding."
            )
            if len(self._notes) < 5 and note not in self._notes:
                self._notes.append(note)
            return content.decode(self._encoding, "replace")


class _HtmlText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._hidden = False

    def of(self, html: str) -> str:
        self.feed(html.replace("<![", "<!-["))  # Older Pythons raise on Outlook's odd sections.
        self.close()
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        return "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden = tag in _HIDDEN_TAGS
        self._pieces.append("\n" * (tag in _LINE_TAGS))

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self._pieces.append("\n" * (tag in _LINE_TAGS))

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(data.replace("\n", " "))
