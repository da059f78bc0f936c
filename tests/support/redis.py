"""A real Redis on loopback, which a test can stop, pause and start again."""

import signal
import subprocess
import tempfile
from contextlib import suppress

import redis

from tests.support.requirements import program
from tests.support.rtsp import free_port, wait_until


class RedisServer:
    def __init__(self):
        self._port = free_port()
        self.url = f"redis://127.0.0.1:{self._port}"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        self._process = None

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.start()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self.client.close()
        self._folder.cleanup()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self._port), "--dir", self._folder.name]
        self._process = subprocess.Popen(
            [program("redis-server"), *options], stdout=subprocess.DEVNULL
        )
        wait_until(self._answers)

    def stop(self):
        """Redis saves its data first."""
        self._process.terminate()
        self._process.wait()

    def pause(self):
        self._process.send_signal(signal.SIGSTOP)

    def resume(self):
        self._process.send_signal(signal.SIGCONT)

    def entries(self, stream):
        return [fields["data"] for _, fields in self.client.xrange(stream)]

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()
