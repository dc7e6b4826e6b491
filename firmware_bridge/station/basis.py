"""What a command rests on. Its sender may quote it, to be refused if it has changed since."""

import secrets
from collections.abc import Collection
from typing import Literal, NamedTuple

Part = Literal["hold", "mode", "plan", "ranking"]
CONTROL: tuple[Part, ...] = ("hold", "mode")

_CHANGES = {
    "process": "The station has restarted",
    "job": "Another job has been started",
    "hold": "A hold has been put on",
    "mode": "Someone has resumed or chosen a mode",
    "plan": "The planned cloth has changed",
    "ranking": "The ranked options have changed",
}
_UNKNOWN = "This basis is not one that a station gave. Quote it as it stands in the state."


def new_id() -> str:
    return secrets.token_hex(4)


class Basis(NamedTuple):
    """Each number counts changes, so that one which is repeated or undone still shows."""

    job: str  # a new id at each start, even of the same job
    hold: int = 0
    mode: int = 0
    plan: int = 0
    ranking: int = 0
    process: str = new_id()

    @property
    def token(self) -> str:
        return ".".join(map(str, self))

    def refusal(self, quoted: object, rests_on: Collection[Part] = ()) -> str | None:
        """Says what has changed since the token `quoted`. All commands rest on process and job."""
        if quoted is None:
            return None
        if not isinstance(quoted, str) or len(values := quoted.split(".")) != len(self):
            return _UNKNOWN
        then = dict(zip(self._fields, values, strict=True))
        for part, change in _CHANGES.items():
            if part in ("process", "job", *rests_on) and then[part] != str(getattr(self, part)):
                return f"{change} meanwhile, so this was not done. Look again, then ask again."
        return None
