"""Hands each message to every WebSocket client. A slow one loses its own oldest, and no more."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from service.message import Message

BACKLOG = 256  # messages for each client, which all share the same strings


class Fanout:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._queues: set[asyncio.Queue[str]] = set()

    def __len__(self) -> int:
        return len(self._queues)

    def publish(self, message: Message) -> None:
        """From any thread. It never waits."""
        if self._loop and self._queues:
            text = message.json
            with suppress(RuntimeError):  # the loop has just closed
                self._loop.call_soon_threadsafe(self._deliver, text)

    @contextmanager
    def subscription(self) -> Iterator[asyncio.Queue[str]]:
        """On the server's event loop."""
        self._loop = asyncio.get_running_loop()
        queue: asyncio.Queue[str] = asyncio.Queue(BACKLOG)
        self._queues.add(queue)
        try:
            yield queue
        finally:
            self._queues.remove(queue)

    def _deliver(self, text: str) -> None:
        for queue in self._queues:
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(text)
