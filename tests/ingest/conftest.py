from contextlib import ExitStack, closing

import pytest

from service.ingest.feed import Deadlines
from service.ingest.live import LiveIngest
from tests.support.rtsp_camera import RtspCamera


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def camera(stack):
    return lambda *args, **settings: stack.enter_context(RtspCamera(*args, **settings))


@pytest.fixture
def open_ingest(stack):
    return lambda **deadlines: stack.enter_context(closing(LiveIngest(Deadlines(**deadlines))))


@pytest.fixture
def ingest(open_ingest):
    return open_ingest()
