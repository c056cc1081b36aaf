import pytest

from textkin.text.quotes import marking_quotes, own_words
from textkin.text.tokens import tokenize

OWN = "I was charged twice."


@pytest.mark.parametrize(
    "text",
    [
        f"{OWN}\n\nOn 3 May, Support wrote:\n> Reset it.\n> Then log in.",
        f"{OWN}\r\n\r\nOn 3 May, Support wrote:\r\n\r\n> Reset it.\r\n>\r\n>> Log in.\r\n",
        f"{OWN}\n\nOn Mon, 3 May 2026 at 10:02, Help <\nhelp@example.com> wrote:\n\n> Reset it.",
        f"{OWN}\n\nOn Mon, 3 May 2026, Help <help@example.com> wrote:\n\nReset it.\nThen log in.",
        f"{OWN} On 3 May, Support wrote: > Reset it. > Then log in.",
        f"On 3 May, Support wrote:\n> Reset it.\n\n{OWN}",
        f"> Reset it.\n{OWN}\n> Then log in.",
        f"{OWN}\n  > Reset it.",
        f"{OWN}\n\nAm 03.05.2026 um 10:02 schrieb Hilfe:\n> Bitte neu anmelden.",
        f"{OWN}\n\nLe 3 mai 2026, Aide a écrit :\nReconnectez-vous.",
        f"{OWN}\n\n-----Original Message-----\nFrom: Support\nSubject: Re\n\nReset it.",
        f"{OWN} -----Original Message----- From: Support Sent: Monday Reset it.",
        f"{OWN}\n\n________\nFrom: Support\nSent: Monday, May 3, 2026\nTo: Ann\n\nReset it.",
        f"{OWN}\nFrom: Support\nSent: Monday\nTo: Ann\nSubject: Re\n\nReset it.",
        f"{OWN}\r\n\r\n*Von:* Hilfe\r\n*Gesendet:* 3. Mai 2026\r\n\r\nBitte neu anmelden.",
    ],
)
def test_quotes_are_left_out(text):
    assert own_words(text) == OWN
    marks, step = marking_quotes(tokenize([text, f"Note: <b>{OWN}</b>"]), 2)
    assert (step(), marks.tolist()) == (1, [True, False])


@pytest.mark.parametrize(
    "text",
    [
        OWN,
        "Settings > Billing shows: 2 > 1",
        "From: Ann\nSent: 3 May 2026\n\nI was charged twice.",
        "My trip\nFrom: Paris\nTo: Rome",
        "> Nothing but\n> a quote",
    ],
)
def test_other_texts_have_no_own_part(text):
    assert own_words(text) is None


def test_a_line_that_introduces_a_quote_stays_unless_it_is_an_attribution():
    assert own_words("My card was declined:\n> Error 51") == "My card was declined:"
