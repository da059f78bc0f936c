"""Watching a LiveIngest from a test."""

from tests.support.clips import numbers_in
from tests.support.rtsp import wait_until


def sets_until(ingest, number):
    """The sets up to the first that shows `number` or more, each with the numbers in it."""
    while True:
        frame_set = ingest.next_set(timeout=20)
        assert frame_set, ingest.status()
        numbers = numbers_in(frame_set)
        yield frame_set, numbers
        if max(numbers.values()) >= number:
            return


def status_when(ingest, camera_id, state):
    return wait_until(lambda: (status := ingest.status()[camera_id]).state == state and status)
