import asyncio
import json
from contextlib import closing

import pytest

from calibration.errors import UserError
from models.detections import Detections
from models.tracking.tracker import Tracker
from service.message import Message
from service.outputs.fanout import BACKLOG, Fanout
from service.outputs.redis_streams import TRACKS_KEPT, RedisStreams
from tests.support.redis import RedisServer
from tests.support.rtsp import free_port, wait_until

NOBODY = Tracker(0.5).update(Detections.empty(), 0)
TRACKS, EVENTS = "voxtrack:lobby:tracks", "voxtrack:lobby:events"


def message(seq):
    events = [{"id": seq, "type": "track_ended", "track": 1}]
    return Message("lobby", seq, 0.0, [], NOBODY, [], events)


def test_a_client_that_never_reads_costs_a_bounded_backlog_and_others_nothing():
    async def scenario():
        fanout = Fanout()
        with fanout.subscription() as stuck, fanout.subscription() as healthy:
            for seq in range(3 * BACKLOG):
                fanout.publish(sent := message(seq))
                assert await healthy.get() is sent.json
            assert stuck.qsize() == BACKLOG
            assert json.loads(stuck.get_nowait())["seq"] == 2 * BACKLOG
        assert len(fanout) == 0

    asyncio.run(scenario())


@pytest.mark.parametrize(("fault", "cure"), [("stop", "start"), ("pause", "resume")])
def test_redis_gets_each_message_once_and_in_order_after_an_outage(fault, cure):
    messages = [message(seq) for seq in range(1, 21)]
    with RedisServer() as server, closing(RedisStreams(server.url, "lobby")) as output:
        output.publish(messages[0])
        wait_until(lambda: server.entries(TRACKS))
        getattr(server, fault)()
        for later in messages[1:]:
            output.publish(later)
        wait_until(lambda: output.error)
        getattr(server, cure)()
        wait_until(lambda: server.entries(TRACKS)[-1] == messages[-1].json)
        assert server.entries(TRACKS) == [sent.json for sent in messages]
        assert [json.loads(event)["id"] for event in server.entries(EVENTS)] == list(range(1, 21))
        assert output.error is None


def test_the_stream_is_capped():
    with RedisServer() as server, closing(RedisStreams(server.url, "lobby")) as output:
        fill = "for i = 1, ARGV[1] do redis.call('XADD', KEYS[1], '*', 'data', '') end"
        server.client.eval(fill, 1, TRACKS, TRACKS_KEPT + 1000)
        output.publish(message(1))
        wait_until(lambda: server.entries(EVENTS))
        assert TRACKS_KEPT <= server.client.xlen(TRACKS) < TRACKS_KEPT + 200


def test_without_redis_the_outbox_is_bounded_and_the_password_is_not_told(caplog):
    url = f"redis://:hunter2@127.0.0.1:{free_port()}"
    with closing(RedisStreams(url, "lobby", outbox_bytes=10_000)) as output:
        for seq in range(1000):
            output.publish(message(seq))
        wait_until(lambda: output.error)
        status = output.status()
    assert status["waiting"] < 100 and status["dropped"] > 900
    assert "hunter2" not in caplog.text + status["error"]


@pytest.mark.parametrize("url", ["127.0.0.1:1", "redis://:hunter2#@127.0.0.1", "redis://x?y=1"])
def test_a_bad_redis_url_is_refused_without_being_quoted(url):
    with pytest.raises(UserError, match="--redis takes") as error:
        RedisStreams(url, "lobby")
    assert "hunter2" not in str(error.value)
