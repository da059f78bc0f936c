"""`/v1/tracks`: the newest message, and the stream of all of them."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, HTTPException, Response, WebSocket, WebSocketDisconnect

from service.live import LiveSite

MAX_CLIENTS = 1000


def track_routes(live: LiveSite) -> APIRouter:
    router = APIRouter(prefix="/v1/tracks", tags=["tracks"])

    @router.get("")
    async def newest_message() -> Response:
        """The WebSocket at `/v1/tracks/stream` carries every message."""
        message, failure = live.runner.newest, live.runner.failure()
        if failure or message is None:
            raise HTTPException(503, failure or "there is no message yet")
        return Response(message.json, media_type="application/json")

    @router.websocket("/stream")
    async def stream(socket: WebSocket) -> None:
        # A browser that offers subprotocols insists on getting one of them back.
        offered = socket.scope["subprotocols"]
        protocol = "bearer" if "bearer" in offered else next(iter(offered), None)
        with live.fanout.subscription() as queue:
            await socket.accept(protocol)
            if len(live.fanout) > MAX_CLIENTS:
                await socket.close(1013, f"the limit is {MAX_CLIENTS} clients")
                return
            async with asyncio.TaskGroup() as tasks:
                sender = tasks.create_task(_send_all(queue, socket))
                while (await socket.receive())["type"] != "websocket.disconnect":
                    pass
                sender.cancel()

    return router


async def _send_all(queue: asyncio.Queue[str], socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # either way, the client has gone
        while True:
            await socket.send_text(await queue.get())
