"""Every decision of the ink loop. No I/O and no clock: the live loop, replay and benchmarks
all feed it the same events.
"""

from chromaloop.firmware_bridge.press.on_command import obey
from chromaloop.firmware_bridge.press.on_press import see, suffer
from chromaloop.firmware_bridge.press.on_scan import take_scan
from chromaloop.firmware_bridge.press.records import Command, Decision, Event, Fault, Scanned, Seen
from chromaloop.firmware_bridge.press.state import State


class PressControl(State):
    def handle(self, event: Event) -> Decision | None:
        """After the outcome "sent", the caller writes `keys_pct` and reports what it reads back."""
        match event:
            case Seen():
                return see(self, event)
            case Scanned():
                return take_scan(self, event)
            case Command():
                return obey(self, event)
            case Fault():
                return suffer(self, event)
