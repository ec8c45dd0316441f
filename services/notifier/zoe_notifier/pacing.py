"""Keeps sends within Telegram's rates. Times are passed in, as seconds on any one clock."""

from dataclasses import dataclass


@dataclass
class _Rate:
    interval: float
    burst: int
    _clear_at: float = float("-inf")

    def wait(self, now: float) -> float:
        return max(self._clear_at - self.interval * (self.burst - 1) - now, 0)

    def use(self, now: float) -> None:
        self._clear_at = max(self._clear_at, now) + self.interval


class Pacer:
    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._overall = _Rate(interval=1 / 25, burst=5)  # At most 30 in any second.
        self._chats: dict[int, _Rate] = {}

    def take(self, chat: int | None, now: float) -> float:
        """Use up a send and return 0, or return how long to wait. A draft passes no chat."""
        if not self._enabled:
            return 0
        rates = [self._overall]
        if chat is not None:
            usual = _Rate(interval=3, burst=1) if chat < 0 else _Rate(interval=1, burst=3)
            rates.append(self._chats.setdefault(chat, usual))
        if wait := max(rate.wait(now) for rate in rates):
            return wait
        for rate in rates:
            rate.use(now)
        return 0
