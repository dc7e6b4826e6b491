"""The tables of a station file that put it on the plant's network: `[web]` and `[mqtt]`."""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address
from typing import Self

from pydantic import Field, model_validator

from chromaloop.config.schema import Mistake, Name, RelativePath, Table, refuse

LOOPBACK_NAMES = ("127.0.0.1", "::1", "localhost")
_EVERY_ADDRESS = ("0.0.0.0", "::")


class Web(Table):
    enabled: bool = True
    host: Name = "127.0.0.1"
    port: int = Field(8470, ge=1, le=65535)
    allowed_hosts: tuple[Name, ...] = ()
    password_file: RelativePath | None = None
    metrics_token_file: RelativePath | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """What a browser may call the station."""
        return (() if self.host in _EVERY_ADDRESS else (self.host,)) + self.allowed_hosts

    @model_validator(mode="after")
    def _safe_to_serve(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        for key, names in (("host", (self.host,)), ("allowed_hosts", self.allowed_hosts)):
            if not all(map(_is_host, names)):
                yield Mistake(
                    (key,), "give a name or an address alone, with no http://, port or *."
                )
            elif not self.password_file and any(n.lower() not in LOOPBACK_NAMES for n in names):
                text = (
                    "other computers could reach the page, so it needs a password. Add "
                    'password_file = "page-password.txt"; the station makes the file.'
                )
                yield Mistake((key,), text)
        if self.metrics_token_file and not self.password_file:
            text = (
                "without a password, a scraper could send commands too. Add "
                'password_file = "page-password.txt"; the station makes the file.'
            )
            yield Mistake(("metrics_token_file",), text)
        if not self.names:
            text = "this is every address. List those that browsers will use in allowed_hosts."
            yield Mistake(("host",), text)


class Mqtt(Table):
    host: Name = Field(examples=["broker.example"])
    tls: bool = True
    port: int | None = Field(None, ge=1, le=65535)
    ca_file: RelativePath | None = None
    cert_file: RelativePath | None = None
    key_file: RelativePath | None = None
    username: Name | None = None
    password_file: RelativePath | None = None
    topic: Name | None = None
    client_id: Name | None = None

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        if not _is_host(self.host):
            yield Mistake(("host",), "give a name or an address alone, with no mqtt:// or port.")
        for key, needed in (
            ("password_file", "username"),
            ("cert_file", "key_file"),
            ("key_file", "cert_file"),
        ):
            if getattr(self, key) and not getattr(self, needed):
                yield Mistake((key,), f"this is of no use alone. Add {needed}.")
        for key in ("ca_file", "cert_file"):
            if getattr(self, key) and not self.tls:
                yield Mistake((key,), "this needs TLS. Remove it, or tls = false.")
        if self.topic and not re.fullmatch(r"(?!\$)[^/+#]+(/[^/+#]+)*", self.topic):
            text = 'write levels as in "plant/press1", with no +, #, empty level or leading $.'
            yield Mistake(("topic",), text)


def _is_host(name: str) -> bool:
    try:
        return bool(re.fullmatch(r"[\w-]+(\.[\w-]+)*", name, re.ASCII) or IPv6Address(name))
    except ValueError:
        return False
