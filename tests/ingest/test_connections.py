"""Sources that fall silent, hang up, and come and go."""

import gc
import os
import threading
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from service.ingest.source import Source
from tests.support.clips import coded_clip
from tests.support.ingest import sets_until, status_when
from tests.support.rtsp import wait_until

QUIET = {
    "after accepting": {"answers": False},
    "after PLAY": {},
    "mid-stream": {"clip": coded_clip(range(25))},
}


def test_quiet_servers_are_retried_and_hold_nobody_up(open_ingest, camera):
    ingest = open_ingest(connect=1, video=1)
    start = time.time() + 0.3
    for name, settings in QUIET.items():
        ingest.add(Source(name, camera(start=start, **settings).url))
    ingest.add(Source("sound", camera(coded_clip(range(150)), start).url))

    numbers = {numbers.get("sound") for _, numbers in sets_until(ingest, 100)}

    assert len(numbers & set(range(10, 100))) >= 72
    wait_until(lambda: all(ingest.status()[name].reconnects for name in QUIET))
    status = ingest.status()
    assert status["after accepting"].last_error == "no answer within 1 s"
    assert status["after PLAY"].state == status["mid-stream"].state == "stalled"


def test_removing_and_closing_do_not_wait_for_a_quiet_server(open_ingest, camera):
    ingest = open_ingest(connect=600, video=600)  # waiting for these would time the test out
    for name, settings in QUIET.items():
        quiet = camera(**settings)
        ingest.add(Source(name, quiet.url))
        ingest.add(Source(f"{name}, removed", quiet.url))
        wait_until(lambda quiet=quiet: len(quiet.connections) == 2)
    status_when(ingest, "mid-stream, removed", "stalled")

    for name in QUIET:
        ingest.remove(f"{name}, removed")
    assert set(ingest.status()) == set(QUIET)
    ingest.close()
    assert ingest.next_set(600) is None and not ingest.status()


def test_retries_back_off(open_ingest, camera):
    ingest = open_ingest(first_retry=0.05, longest_retry=0.4)
    rude = camera(hangs_up=True)
    ingest.add(Source("a", rude.url))
    wait_until(lambda: len(rude.connections) > 5)

    pauses = [later - earlier for earlier, later in pairwise(rude.connections)]

    for pause, planned in zip(pauses, [0.05, 0.1, 0.2, 0.4, 0.4], strict=False):
        assert pause >= 0.8 * planned


def resources():
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    threads, descriptors = (len(list(Path("/proc/self", d).iterdir())) for d in ("task", "fd"))
    return np.array([pages * os.sysconf("SC_PAGE_SIZE") / 1e6, threads, descriptors])


def assert_level(before):
    """Megabytes, threads and descriptors. One picture kept from each cycle would be 100 MB."""
    wait_until(lambda: (resources() - before <= [40, 4, 4]).all())


needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs Linux's /proc")
BRIEF_CLIP = coded_clip(range(4), 1000, size=(640, 360))


@needs_proc
def test_reconnecting_leaks_nothing(open_ingest, camera):
    ingest = open_ingest(first_retry=0, longest_retry=0)
    ingest.add(Source("a", camera(BRIEF_CLIP, hangs_up=True).url))

    def watch(reconnects):
        while ingest.status()["a"].reconnects < reconnects:
            assert ingest.next_set(20)

    watch(30)
    before = resources()
    watch(330)

    assert ingest.status()["a"].frames >= 300
    assert_level(before)


@needs_proc
def test_adding_and_removing_leaks_nothing(ingest, camera):
    source = Source("a", camera(BRIEF_CLIP, hangs_up=True).url)

    def cycle(times):
        for _ in range(times):
            ingest.add(source)
            assert ingest.next_set(20)
            ingest.remove("a")

    cycle(30)
    before = resources()
    cycle(300)

    assert_level(before)
    wait_until(lambda: not any(thread.name == "read a" for thread in threading.enumerate()))
