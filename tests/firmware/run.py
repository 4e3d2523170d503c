"""Usage: run.py IMAGES HOST_BUILD TARGET [TEST...]

Runs a target's images under QEMU, against the host's own tools.
"""

import contextlib
import json
import queue
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

from board import PATIENCE, Board

IMAGES, HOST, TARGET = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
IS_PLAIN = TARGET.endswith("-plain")
TEMPERATURES = [f"{hundredths / 100:.2f}" for hundredths in range(2000, 3000)]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_a_break(said):
    return "down" in said or "redialling" in said


class Stream:
    """tracer-sub on the sensor."""

    def __init__(self, url, path, *options):
        self.path = path
        self.last = None
        self.lost = 0
        self.lines = queue.Queue()
        command = [HOST / "tools/tracer-sub", "-c", url, "--json", *options, path]
        self.tool = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.reader = threading.Thread(target=lambda: list(map(self.lines.put, self.tool.stdout)))
        self.reader.start()

    def close(self):
        self.tool.terminate()
        self.reader.join()
        self.tool.communicate()

    def next(self):
        """Checks the next sample against the last, or gives what the tool said in its place."""
        line = self.lines.get(timeout=PATIENCE).decode()
        if not line.startswith("{"):
            return line
        sample = json.loads(line)
        assert sample["path"] == self.path and sample["text"] in TEMPERATURES, sample
        number = TEMPERATURES.index(sample["text"])
        if self.last is not None:
            skipped = (number - self.last - 1) % len(TEMPERATURES)
            self.lost += skipped
            # Plain v1 has no way to count a loss, but it neither repeats nor goes back.
            is_right = skipped < 900 if IS_PLAIN else skipped == sample.get("lost", 0)
            assert is_right, f"{sample} came after {TEMPERATURES[self.last]}"
        self.last = number
        return None

    def flows(self, count):
        while count > 0:
            said = self.next()
            assert not said or self.last is None or not is_a_break(said), said
            count -= not said

    def tells_of_a_break(self):
        eventually(lambda: is_a_break(self.next() or ""))
        self.last = None


class Sensor(unittest.TestCase):
    def setUp(self):
        self.board = self.own(Board(TARGET, IMAGES / f"sensor-{TARGET}.elf"))

    def tearDown(self):
        self.check_memory()

    def own(self, thing):
        self.addCleanup(thing.close)
        return thing

    def tool(self, name, url, *arguments, **more):
        command = [HOST / "tools" / name, "-c", url, *arguments]
        return subprocess.run(command, timeout=PATIENCE, capture_output=True, text=True, **more)

    def sets_the_led(self, url, path):
        for value in "10":
            result = self.tool("tracer-pub", url, path, value)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertEqual(self.board.led(), value == "1")

    def forwarder(self):
        command = [HOST / "tests/serial/forwarder", "/board", self.board.url]
        node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(node.communicate)
        return node.stdout.readline().strip()

    def survives_noise_and_a_reset(self, stream, meanwhile=lambda: None):
        stream.flows(10)
        self.board.noise = 0.004
        meanwhile()
        while self.board.faults < 15:
            stream.flows(5)
        self.board.noise = 0
        stream.flows(5)
        self.check_memory()
        self.board.reset()
        stream.tells_of_a_break()
        stream.flows(10)

    def check_memory(self):
        used, size = self.board.stack_used(), self.board.symbols["stack_bytes"]
        peak, refused = self.board.pool_stats()
        print(f"{TARGET} {self._testMethodName}: stack {used} of {size}, pool {peak}")
        self.assertEqual(refused, 0)
        # An interrupt may not have come at the deepest point, so some must be to spare.
        self.assertLess(used, size - 256)

    def test_directly(self):
        self.sets_the_led(self.board.url, "/led")
        with contextlib.closing(Stream(self.board.url, "/sensor/temp")) as stream:
            self.survives_noise_and_a_reset(stream)
        self.sets_the_led(self.board.url, "/led")

    def test_through_a_forwarding_node(self):
        url = self.forwarder()
        eventually(lambda: self.board.word("now_ms") > 50)
        stream = self.own(Stream(url, "/board/sensor/temp", "--current"))
        self.survives_noise_and_a_reset(stream, lambda: self.sets_the_led(url, "/board/led"))
        self.sets_the_led(url, "/board/led")

    def test_at_its_limits(self):
        url = self.forwarder()
        streams = [self.own(Stream(url, "/board/sensor/temp")) for _ in range(2)]
        for stream in streams:
            stream.flows(3)
        third = self.tool("tracer-sub", url, "-C", "1", "/board/sensor/temp")
        self.assertIn("backpressure", third.stderr)
        for path, value, cause in [("led", "x" * 300, "backpressure"), ("none", "1", "not_found")]:
            self.assertIn(cause, self.tool("tracer-pub", url, "/board/" + path, value).stderr)

        # On a slow line every backlog fills, and what did not fit is missed.
        self.board.delay = 0.2
        start = self.board.word("now_ms")
        eventually(lambda: self.board.word("now_ms") > start + 700)
        self.board.delay = 0
        flood = self.tool("tracer-pub", url, "/board/led", input="0\n" * 100 + "1\n")
        self.assertEqual(flood.returncode, 0, flood.stderr)
        self.assertTrue(self.board.led())
        for stream in streams:
            while stream.lost == 0:
                stream.flows(1)
            stream.flows(10)

    def test_a_subscriber_that_leaves_frees_its_place(self):
        url = self.forwarder()
        for _ in range(3):
            with contextlib.closing(Stream(url, "/board/sensor/temp")) as stream:
                stream.flows(2)

    def test_a_stored_value(self):
        self.tool("tracer-pub", self.board.url, "/led", "1")
        self.assertEqual(self.tool("tracer-sub", self.board.url, "--get", "/led").stdout, "1\n")

    @unittest.skipIf(IS_PLAIN, "plain v1 gives only a vertex's own value")
    def test_the_stored_values_of_a_subtree(self):
        eventually(lambda: self.board.word("now_ms") > 50)
        self.tool("tracer-pub", self.board.url, "/led", "1")
        lines = self.tool("tracer-sub", self.board.url, "--get", "-v", "/").stdout.splitlines()
        self.assertEqual(lines[0], "/led 1")
        self.assertIn(lines[1].removeprefix("/sensor/temp "), TEMPERATURES)


@unittest.skipIf(IS_PLAIN, "the part changes nothing that it tests")
class SelfTest(unittest.TestCase):
    def test_the_c_api_on_the_target(self):
        images = sorted(IMAGES.glob(f"selftest-{TARGET}*.elf"))
        self.assertTrue(images)
        for image in images:
            with self.subTest(image.name), contextlib.closing(Board(TARGET, image)) as board:
                eventually(lambda: board.word("verdict") != 0)
                self.assertEqual(board.word("verdict"), 1, "the line of selftest.c that failed")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[4:])
