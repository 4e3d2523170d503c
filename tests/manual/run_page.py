#!/usr/bin/env python3
"""Runs one page's examples, in order and in one folder. check.py gives it namespaces of its own."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

from page import Example, Page

CHECKOUT = Path.cwd()
DEADLINE_S = 120
HOSTS = "127.0.0.1 localhost robot arm broker broker.example.com\n"

# Once its promises are kept, what a block left running is told to stop, and must not have failed.
SHELL = """set -e
trap 'echo "The command failed: $BASH_COMMAND" >&2' ERR
{code}
: >"$TRACER_RUNTIME_DIR/ended"
read -r <&{go_on} || true
trap - ERR
kill $(jobs -pr) 2>/dev/null || true
for job in $(cat "$TRACER_RUNTIME_DIR/jobs"); do wait "$job" || [[ $? == 143 ]]; done
"""
NOTE_JOB = '& echo $! >>"$TRACER_RUNTIME_DIR/jobs"'

C_FRAGMENT = """#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracer.h>
#include <unistd.h>
{outside}
int main(void) {{
  tracer_node_t* node;
  if (tracer_node_open(NULL, &node) < 0) return 1;
{inside}
  if ({expects_no_error} && *tracer_last_error()) return fputs(tracer_last_error(), stderr), 1;
  return tracer_node_close(node) < 0;
}}
"""
STRICT = "-Wall -Werror -Wno-unused-variable"


class Failure(Exception):
    pass


def outline(line: str) -> str:
    return " ".join(re.sub(r"\d+(\.\d+)?", "0", line).replace("0 redials", "0 redial").split())


def missing(example: Example, printed: str) -> list[str]:
    form = outline if example.mode == "printed" else str.strip
    lines = {form(line) for line in printed.splitlines()} | {""}
    return [line for line in example.promises if form(line) not in lines]


def shell(example: Example, code: str, until_it_speaks: bool = False) -> None:
    """Runs `code`, and holds it to the example's promises."""
    with tempfile.TemporaryDirectory() as folder:
        out, err, ended, jobs = (Path(folder, name) for name in ("out", "err", "ended", "jobs"))
        jobs.touch()
        wait, release = os.pipe()
        code = re.sub(r"(?m)(?<= )&(?= *(#.*)?$)", NOTE_JOB, code)
        with out.open("a") as stdout, err.open("a") as stderr:
            process = subprocess.Popen(
                ["bash", "-c", SHELL.format(code=code, go_on=wait)],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[wait],
                env=os.environ | {"TRACER_RUNTIME_DIR": folder},
                start_new_session=True,
            )
        os.close(wait)

        def printed() -> str:
            return out.read_text(errors="replace") + err.read_text(errors="replace")

        def unkept() -> list[str]:
            if example.output not in (None, out.read_text(errors="replace")):
                return example.output.splitlines()
            return (
                ["anything"] if until_it_speaks and not printed() else missing(example, printed())
            )

        deadline = time.monotonic() + DEADLINE_S
        try:
            while process.poll() is None and (not ended.exists() or unkept()):
                has_jobs = any(Path("/proc", job).exists() for job in jobs.read_text().split())
                if time.monotonic() > deadline or (ended.exists() and not has_jobs):
                    break
                time.sleep(0.01)
            os.close(release)
            status = process.wait(max(deadline - time.monotonic(), 1))
        except subprocess.TimeoutExpired:
            raise Failure(f"it did not end. It printed:\n{printed()[-3000:]}") from None
        finally:
            stop_group(process.pid)
        if status != 0:
            raise Failure(f"its status is {status}. It printed:\n{printed()[-3000:]}")
        if lines := unkept():
            raise Failure("\n".join(["it should print:", *lines, "It printed:", printed()[-3000:]]))


def stop_group(leader: int) -> None:
    try:
        os.killpg(leader, signal.SIGKILL)
    except ProcessLookupError:
        pass


def c_program(example: Example) -> str:
    """A fragment goes in `main`, with an open `node`, but for its paragraphs of file scope."""
    if "int main(" in example.source:
        return example.source
    paragraphs = example.around(f"\n{example.text}\n").split("\n\n")
    outside = [each for each in paragraphs if each.lstrip().startswith(("static ", "#include"))]
    inside = [each for each in paragraphs if each not in outside]
    return C_FRAGMENT.format(
        outside="\n".join(outside),
        inside="\n".join(inside),
        expects_no_error=int(not example.promises),
    )


def check(example: Example) -> None:
    def with_file(name: str, text: str, command: str) -> None:
        Path(name).write_text(text)
        shell(example, command)

    if example.mode in ("compile", "parse"):
        if not example.argument:
            raise Failure("its mark must say why it cannot run")
        example.text = example.text.replace("prints: ", "")
    match example.mode, example.language:
        case "file", _:
            Path(example.argument).write_text(example.text)
        case "printed", _:
            shell(example, example.hidden)
        case "run", "sh":
            shell(example, example.source)
        case "run", "toml" if example.hidden:
            shell(example, example.source)
        case "serve", "sh":
            for line in example.text.splitlines():
                command = re.sub(r" +#.*", "", line)
                shell(example, example.around(f"{command} &\n"), until_it_speaks=True)
        case "run", "c":
            command = f"cc {STRICT} example.c $(pkg-config --cflags --libs tracer)\n./a.out"
            with_file("example.c", c_program(example), command)
        case "run", "go":
            with_file("main.go", example.source, "go run main.go")
        case "run", "rust":
            page = example.where.split(":")[0]
            if f'/{page}")' not in (CHECKOUT / "bindings/rust/tracer/src/lib.rs").read_text():
                raise Failure("the crate's doctests do not include this page")
        case "compile", "c":
            command = f'cc {STRICT} -fsyntax-only -I"$checkout"/capi{{,/bare}} example.c'
            with_file("example.c", c_program(example), command)
        case "compile", "cpp":
            folders = '-I"$checkout"/{include,src,src/os/config}'
            command = f"c++ -std=c++23 {STRICT} -fsyntax-only {folders} example.cpp"
            with_file("example.cpp", example.source, command)
        case "parse", "sh":
            with_file("example.sh", example.source, "bash -n example.sh")
        case "parse", "js":
            with_file("example.mjs", example.source, "node --check example.mjs")
        case "parse", "toml":
            tomllib.loads(example.text)
        case mode, language:
            raise Failure(f"there is no way to `{mode}` a block in `{language}`; see page.py")


def main() -> int:
    examples = Page(Path(sys.argv[1])).examples()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["checkout"] = str(CHECKOUT)
        Path(".hosts").write_text(HOSTS)
        subprocess.run(["mount", "--bind", ".hosts", "/etc/hosts"], check=True)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        for example in examples:
            try:
                check(example)
            except (Failure, tomllib.TOMLDecodeError) as failure:
                print(f"{example.where}: {failure}")
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
