"""Finds a reply on an RTU line, among stray bytes and the echo of the request.

pymodbus's own search drops a reply that is not yet whole, and takes an echo for an exception.
"""

from collections.abc import Mapping

from pymodbus.framer.base import FramerRTU


class ReplyFinder:
    def __init__(self) -> None:
        self._echo = b""  # the request, until it has come back
        self._may_echo = True

    def sent(self, request: bytes) -> None:
        self._echo = request

    def cut(self, data: bytes, sizes: Mapping[bytes, int]) -> tuple[int, bytes | None]:
        """Cuts out a reply. `sizes` gives the length of each frame that may come, by its first
        bytes.

        Nothing is sought inside a frame that is still arriving: its values may look like another.
        """
        for start in range(len(data)):
            rest = data[start:]
            if self._echo and rest.startswith(self._echo):
                used, self._echo = start + len(self._echo), b""
                return used, None
            # A reply can be the start of its request, so the last exchange has to decide.
            is_arriving = self._echo.startswith(rest)
            if is_arriving and self._may_echo:
                return start, None
            for head, size in sizes.items():
                if not head.startswith(rest[: len(head)]):
                    continue
                if len(rest) < size:
                    is_arriving = True
                elif FramerRTU.check_CRC(rest[: size - 2], int.from_bytes(rest[size - 2 : size])):
                    self._may_echo = not self._echo
                    return start + size, rest[:size]
            if is_arriving:
                return start, None
        return len(data), None
