"""Who may call the service, and who may see example texts."""

import hmac
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from textkin.errors import InputError

TOKEN_VARIABLE = "TEXTKIN_TOKEN"

Headers = Mapping[bytes, bytes]

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d*)?")
_PROXY_HEADERS = (b"forwarded", b"via", b"x-real-ip", b"x-forwarded-for", b"x-forwarded-host")
_SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class Access:
    """A setting that would open the service to others is refused without a token.

    >>> Access("0.0.0.0")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    textkin.errors.InputError: Other machines could reach this service, so it needs a token. ...
    """

    host: str = "127.0.0.1"
    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()  # The names under which a proxy passes requests on.
    example_texts: bool | None = None  # None shows them to this machine alone.

    def __post_init__(self) -> None:
        if self.token is None and not self.is_private:
            raise InputError(
                "Other machines could reach this service, so it needs a token. "
                f"Put a long random one in {TOKEN_VARIABLE}, or in a file named by --token-file."
            )
        if self.token is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", self.token):
            raise InputError(
                f"A token needs {_SHORTEST_TOKEN} or more ASCII characters, and no space. "
                "Make one with: openssl rand -hex 24"
            )

    @property
    def is_private(self) -> bool:
        return is_loopback(self.host) and not self.allowed_hosts

    @property
    def may_show_examples(self) -> bool:
        return self.is_private if self.example_texts is None else self.example_texts

    def accepts_host(self, header: bytes) -> bool:
        """A hostile site can point its own name at 127.0.0.1, but cannot change the name sent."""
        if not self.allowed_hosts and not is_loopback(self.host):
            return True  # Its names are unknown, and the token guards it.
        match = _HOST.fullmatch(header.decode("latin-1").lower())
        name = (match[1] or match[2]) if match else ""
        return bool(name) and (is_loopback(name) or name in map(str.lower, self.allowed_hosts))

    def accepts_token(self, header: bytes) -> bool:
        if self.token is None:
            return True
        scheme, _, given = header.partition(b" ")
        return hmac.compare_digest(given, self.token.encode()) and scheme.lower() == b"bearer"

    def shows_examples(self, headers: Headers, http_version: str) -> bool:
        if self.example_texts is not None:
            return self.example_texts
        # nginx adds no header unless told to, but has long spoken HTTP/1.0 to its upstreams.
        proxied = http_version == "1.0" or any(name in headers for name in _PROXY_HEADERS)
        return self.is_private and not proxied


def is_loopback(host: str) -> bool:
    """
    >>> is_loopback("::1"), is_loopback("localhost"), is_loopback("127.0.0.1.example.com")
    (True, True, False)
    """
    try:
        return host in ("127.0.0.1", "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
