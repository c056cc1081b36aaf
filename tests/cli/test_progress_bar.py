import io
import re
import sys
import threading

from textkin import progress
from textkin.cli import console, progress_bar


class Screen(io.StringIO):
    def __init__(self, terminal):
        super().__init__()
        self.isatty = lambda: terminal
        self.counted = threading.Event()

    def write(self, text):
        if "1,000 of 4,000" in text:
            self.counted.set()
        return super().write(text)


def progress_on(screen, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress_bar, "SECONDS_BEFORE_BAR", 0.01)
    monkeypatch.setattr(progress_bar, "SECONDS_BETWEEN_LINES", 0.01)
    with console.attached():
        progress.report("Reading [red]", 1_000, 4_000)
        assert screen.counted.wait(30)
    return screen.getvalue()


def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end(monkeypatch):
    shown = progress_on(Screen(terminal=True), monkeypatch)
    assert "Reading [red]" in shown
    assert "\x1b[?25h" in shown  # The cursor is back.
    assert shown.endswith("\x1b[2K")


def test_a_log_gets_plain_lines(monkeypatch):
    shown = progress_on(Screen(terminal=False), monkeypatch)
    assert re.fullmatch(r"(Reading \[red\] 1,000 of 4,000 \(\d+ s\)\n)+", shown)


def test_quick_work_shows_no_progress(capsys):
    with console.attached():
        progress.report("Reading", 1, 2)
    assert capsys.readouterr().err == ""
