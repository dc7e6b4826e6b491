"""The keys of a `[press]` or `[loom]` on OPC UA. docs/reference/opcua.md describes them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from chromaloop.config.loading import DriverSection
from chromaloop.config.schema import Mistake, Name, RelativePath, Table, refuse

_USUAL_PORT = 4840


class OpcuaOptions(Table):
    url: str
    timeout_s: float = Field(default=1, ge=0.01, le=5)
    security: Literal["encrypted", "none"] = "encrypted"
    server_fingerprint: str | None = None
    cert_file: RelativePath = Field(Path("opcua/station.der"), validate_default=True)
    key_file: RelativePath = Field(Path("opcua/station-key.pem"), validate_default=True)
    username: Name | None = None
    password_file: RelativePath | None = None

    @field_validator("url")
    @classmethod
    def _names_a_server(cls, url: str) -> str:
        """Adds the usual port. No message repeats the address, which could hold a password."""
        if "@" in url:
            raise ValueError("take the login out of the address. Give username and password_file.")
        try:
            parts = urlsplit(url)
            port = parts.port
        except ValueError:
            port = 0
        if port == 0 or parts.scheme != "opc.tcp" or not parts.hostname:
            raise ValueError('this is not an OPC UA address. Write it like "opc.tcp://HOST:4840".')
        netloc = parts.netloc if port else f"{parts.netloc.rstrip(':')}:{_USUAL_PORT}"
        return parts._replace(netloc=netloc).geturl()

    @field_validator("server_fingerprint")
    @classmethod
    def _is_sha256(cls, typed: str) -> str:
        digits = re.sub(r"[\s:-]", "", typed).lower()
        if not re.fullmatch(r"[0-9a-f]{64}", digits):
            raise ValueError(
                "this is not a SHA-256 fingerprint, which has 64 hexadecimal digits. "
                "`chromaloop certificates` shows the PLC's."
            )
        return digits

    @model_validator(mode="after")
    def _safe_together(self) -> Self:
        refuse(self._mistakes())
        return self

    def _mistakes(self) -> Iterator[Mistake]:
        if self.password_file and not self.username:
            yield Mistake(("password_file",), "add the username that it belongs to.")
        if self.username and not self.password_file:
            yield Mistake(("username",), "add password_file, a file that holds only the password.")
        for key in () if self.is_encrypted else ("server_fingerprint", "username"):
            if getattr(self, key):
                yield Mistake((key,), 'it needs encryption. Remove security = "none", or this key.')

    @property
    def is_encrypted(self) -> bool:
        return self.security == "encrypted"


class _AnyMachine(OpcuaOptions):
    map: dict[str, object] = Field(default_factory=dict)


def link_options(section: DriverSection) -> OpcuaOptions:
    """Checks the keys of a press's or a loom's link, but not its map."""
    return section.options(_AnyMachine)
