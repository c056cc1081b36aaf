import mailbox
from email.message import EmailMessage

import pytest

from textkin.data import limits
from textkin.data.columns.labelled import read_labelled
from textkin.data.readers import source
from textkin.data.readers.tables import open_table
from textkin.errors import InputError


def mail(body, subject="Remboursé", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = "customer@example.com", subject
    message.set_content(body, **content)
    return message


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_a_mail_is_its_subject_and_its_plain_text(saved, rows_of, cte, charset):
    message = mail("Où est-il ?", cte=cte, charset=charset)
    message.add_alternative("<p>the same as HTML</p>", subtype="html")
    message.add_attachment("a log", filename="log.txt")
    assert rows_of(saved(bytes(message), "a.eml"))[1] == ["Remboursé\nOù est-il ?"]


def test_html_is_read_where_there_is_no_plain_part(saved, rows_of):
    html = "<style>p {}</style><![if !mso]><p>Re<b>fund</b>\n&amp; more</p><![endif]>two<br>three"
    path = saved(bytes(mail(html, "Hi", subtype="html")), "a.eml")
    assert rows_of(path)[1] == ["Hi\nRefund & more\ntwo\nthree"]


def test_raw_utf8_is_read_and_a_wrong_charset_is_reported(saved, rows_of):
    assert rows_of(saved("Subject: Größe\r\n\r\ncafé\r\n", "a.eml"))[1] == ["Größe\ncafé"]
    table = open_table(saved(b"Content-Type: text/plain; charset=utf-8\n\ncaf\xe9", "b.eml"))
    assert "b.eml is not in the encoding" in table.notes[0]


def test_a_space_after_the_transfer_encoding_is_harmless(saved, rows_of):
    assert rows_of(saved("Content-Transfer-Encoding: base64 \n\nSGk=", "a.eml"))[1] == ["Hi"]


def write_mbox(path, bodies):
    box = mailbox.mbox(path)
    for body in bodies:
        box.add(mail(body, "Hi"))
    box.close()
    return path


@pytest.mark.parametrize("block", [64, 97, 1 << 20])
def test_an_mbox_is_split_into_its_mails(tmp_path, rows_of, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    bodies = [f"mail {n}\nFrom here on\nNote: more" for n in range(20)]
    rows = rows_of(write_mbox(tmp_path / "Inbox", bodies))
    assert rows == [["text"], *([f"Hi\n{body}"] for body in bodies)]


def test_folders_and_mailboxes_name_their_class(saved, tmp_path):
    saved(bytes(mail("refund", "Hi")), "mails/billing/1.eml")
    box = write_mbox(tmp_path / "mails" / "login.mbox", ["reset", "expired"])
    data = read_labelled([tmp_path / "mails"])
    assert data.texts == ["Hi\nrefund", "Hi\nreset", "Hi\nexpired"]
    assert data.labels == ["billing", "login", "login"]
    assert read_labelled([box]).labels == ["login", "login"]


@pytest.mark.parametrize("depth", [70, 2_000])
def test_deep_parts_are_refused(saved, depth):
    parts = (f"Content-Type: multipart/mixed; boundary=b{n}x\n\n--b{n}x\n" for n in range(depth))
    with pytest.raises(InputError, match="nested over 64"):
        open_table(saved("".join(parts), "a.eml"))


def test_a_huge_or_broken_mail_is_named(saved, rows_of, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="mail 1 is not a mail"):
        rows_of(saved("just words\n", "a.mbox"))
    monkeypatch.setattr(limits, "MAX_MAIL_BYTES", 1_000)
    with pytest.raises(InputError, match="mail 2 is over 1,000 bytes"):
        rows_of(write_mbox(tmp_path / "b.mbox", ["short", "long " * 500]))
