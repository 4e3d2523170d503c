"""An emulated board whose UART is a pseudo-terminal, on a cable that can be made noisy or slow."""

import json
import os
import random
import select
import socket
import subprocess
import tempfile
import threading
import time
import tty
from pathlib import Path

PATIENCE = 30

# For each target: its emulator, and the address and bit of the LED's pin.
BOARDS = {
    "cortex-m0": ("qemu-system-arm -M microbit", "w 0x50000504", 1 << 13),
    "cortex-m3": ("qemu-system-arm -M mps2-an385", "w 0x40028000", 1),
    "rv32imc": (
        "qemu-system-riscv32 -M virt -bios none -cpu rv32,a=false,f=false,d=false",
        "b 0x10000004",
        4,
    ),
}


def symbols_of(image):
    table = subprocess.check_output(["readelf", "--wide", "--syms", image], text=True)
    rows = (line.split() for line in table.splitlines())
    return {row[7]: int(row[1], 16) for row in rows if len(row) == 8 and row[0] != "Num:"}


class Board:
    def __init__(self, target, image):
        emulator, self.led_address, self.led_bit = BOARDS[target.removesuffix("-plain")]
        self.symbols = symbols_of(image)
        self.directory = tempfile.TemporaryDirectory()
        self.noise = 0.0
        self.faults = 0
        self.delay = 0.0
        self.master, self.slave = os.openpty()
        tty.setraw(self.slave)
        os.set_blocking(self.master, False)
        self.url = "serial://" + os.ttyname(self.slave)
        self.uart, uart = socket.socketpair()
        monitor, qmp = socket.socketpair()
        with uart, qmp:
            self.qemu = subprocess.Popen(
                f"""{emulator} -nic none -display none -kernel {image}
                -chardev socket,id=uart,fd={uart.fileno()} -serial chardev:uart
                -chardev socket,id=qmp,fd={qmp.fileno()} -mon chardev=qmp,mode=control""".split(),
                pass_fds=[uart.fileno(), qmp.fileno()],
                stdin=subprocess.DEVNULL,
            )
        monitor.settimeout(PATIENCE)
        self.monitor = monitor.makefile("rw")
        monitor.close()
        self.cable = threading.Thread(target=self.carry, daemon=True)
        self.cable.start()
        self.ask("qmp_capabilities")

    def close(self):
        self.qemu.kill()
        self.qemu.wait()
        self.cable.join()
        self.uart.close()
        self.monitor.close()
        os.close(self.master)
        os.close(self.slave)
        self.directory.cleanup()

    def damaged(self, data, chance):
        out = bytearray()
        for byte in data:
            fault = chance.randint(1, 3) if chance.random() < self.noise else 0
            self.faults += fault != 0
            if fault >= 2:
                out.append(chance.randrange(256))
            if fault % 2 == 0:
                out.append(byte)
        return out

    def carry(self):
        chance = random.Random(1)
        while True:
            ready = select.select([self.uart, self.master], [], [])[0]
            time.sleep(self.delay)
            try:
                if self.master in ready:
                    self.uart.sendall(self.damaged(os.read(self.master, 4096), chance))
                if self.uart in ready:
                    data = self.uart.recv(4096)
                    if not data:
                        return
                    os.write(self.master, self.damaged(data, chance))
            except BlockingIOError:
                pass  # nobody is reading the terminal
            except ConnectionError:
                return

    def ask(self, command, **arguments):
        print(
            json.dumps({"execute": command, "arguments": arguments}), file=self.monitor, flush=True
        )
        for line in self.monitor:
            answer = json.loads(line)
            assert "error" not in answer, answer
            if "return" in answer:
                return answer["return"]
        raise AssertionError("the emulator has ended")

    def peek(self, place):
        line = self.ask("human-monitor-command", **{"command-line": f"x /1x{place}"})
        return int(line.split()[-1], 16)

    def word(self, symbol):
        return self.peek(f"w {self.symbols[symbol]:#x}")

    def led(self):
        return self.peek(self.led_address) & self.led_bit != 0

    def reset(self):
        self.ask("system_reset")

    def pool_stats(self):
        """The peak and the refusals, which follow two vtable pointers and the first gap."""
        pool = next(at for name, at in self.symbols.items() if "capi" in name and "4poolE" in name)
        return [self.peek(f"w {pool + 4 * word:#x}") for word in (5, 7)]

    def stack_used(self):
        """The emulator's memory starts as zeros."""
        size = self.symbols["stack_bytes"]
        dump = Path(self.directory.name, "stack")
        self.ask("memsave", val=self.symbols["stack_top"] - size, size=size, filename=str(dump))
        return len(dump.read_bytes().lstrip(b"\0"))
