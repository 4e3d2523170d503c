"""Markdown tables from the rows that `tracer-bench --json` prints, which has judged them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

Row = dict[str, Any]
Arm = dict[str, Any]

# Bytes: a vertex alone and with a subscription and a value, among a million; flash on a Cortex-M0.
VERTEX_GOALS = (128, 320)
FLASH_GOALS = {"graph and codec": 10 << 10, "with the router and a serial link": 16 << 10}


def table(head: list[str], lines: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in [head, ["---"] * len(head), *lines])


def figure(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def arm_of(row: Row, name: str) -> Arm | None:
    return next((arm for arm in row["arms"] if arm["arm"] == name and "median" in arm), None)


def speed(row: Row, arm: Arm, other: Arm) -> float:
    ratio = arm["median"] / other["median"]
    return ratio if row["unit"].endswith("/s") else 1 / ratio


def fastest(row: Row, arms: list[Arm]) -> Arm | None:
    return max(arms, key=lambda arm: speed(row, arm, arms[0]), default=None)


def best_peer(row: Row) -> Arm | None:
    return fastest(row, [arm for arm in row["arms"] if arm.get("peer")])


def best_floor(row: Row) -> Arm | None:
    others = [arm for arm in row["arms"] if arm.get("peer") is False]
    # An arm that is named for a row is Tracer too.
    return fastest(row, [arm for arm in others if not re.search("tracer|/", arm["arm"])])


def is_headline(row: Row) -> bool:
    where = row["row"].split("/")[0]
    is_main = where in ("inproc", "domain", "tcp", "shell") or row["row"].endswith("stream/64B")
    return is_main and "series" not in row


def goal(ratio: dict[str, Any]) -> str:
    found = f"{figure(ratio['speed'])}x" if ratio["speed"] else "no result for"
    return f"{found} {ratio['against']}, goal {ratio['goal']:.2g}x"


def goals(arm: Arm) -> list[dict[str, Any]]:
    return [ratio for ratio in arm.get("ratios", []) if ratio["goal"]]


def summary(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        ours, pull = arm_of(row, "tracer"), arm_of(row, "tracer-pull")
        peer, floor = best_peer(row), best_floor(row)
        judged = goals(ours or {})
        return [
            row["row"],
            f"{figure(ours['median'])} {row['unit']}" if ours else "**failed**",
            figure(pull["median"]) if pull else "",
            f"{figure(peer['median'])} {peer['arm']}" if peer else "",
            figure(floor["median"]) if floor else "",
            "; ".join(goal(each) if each["met"] else f"**{goal(each)}**" for each in judged),
        ]

    head = ["Row", "Tracer", "With pull", "Best peer", "Floor", "Goal (bold is missed)"]
    return table(head, map(line, filter(is_headline, rows)))


def scale(rows: list[Row]) -> str:
    def step(row: Row) -> str:
        ours = arm_of(row, "tracer")
        result = f"{figure(ours['median'])} {row['unit']}" if ours else "**failed**"
        return f"{int(row['row'].split('/')[-1]):,}: {result}"

    counted = [row for row in rows if not row.get("series", "size").endswith("size")]
    each_series = groupby(counted, key=lambda row: row["series"])
    return table(
        ["Series", "At each count"],
        ([series, "; ".join(map(step, steps))] for series, steps in each_series),
    )


def budgets(vertices: str, firmware: str) -> str:
    """From the table of `tracer-bench vertices`, and what `size` says of the two footprints."""
    lines = []
    for parent, *sizes in re.findall(r"^\| 1000000 \| (\d+) \| (\d+) \| (\d+)", vertices, re.M):
        for what, size, most in zip(("bare", "subscribed, with a value"), sizes, VERTEX_GOALS):
            lines.append(
                (f"A vertex of a million, {int(parent):,} to a parent: {what}", size, most)
            )
    for (what, most), image in zip(FLASH_GOALS.items(), firmware.splitlines()[1:]):
        lines.append((f"Flash on a Cortex-M0: {what}", sum(map(int, image.split()[:2])), most))
    return table(
        ["Memory", "Bytes", "Goal"],
        (
            [what, f"{int(size):,}", f"{most:,}: {'met' if int(size) <= most else 'MISSED'}"]
            for what, size, most in lines
        ),
    )


def faults(row: Row, arm: Arm) -> Iterator[str]:
    if "error" in arm:
        yield "the run failed"
    if "error" in arm or not arm["arm"].startswith("tracer"):
        return
    yield from (goal(ratio) for ratio in goals(arm) if not ratio["met"])
    if (peer := best_peer(row)) and speed(row, arm, peer) < 1:
        yield f"loses to {peer['arm']}, at {figure(speed(row, arm, peer))}x"
    if (tail := arm.get("p99_ratio")) and not tail["met"]:
        yield f"wins the median and loses p99, at {figure(tail['speed'])}x {tail['against']}"
    if (step := arm.get("step")) and (step["grows"] or step["follows_cliff"]):
        before = step["from"].split("/")[-1]
        yield f"{figure(step['cost'])}x the cost of {before}, for {figure(step['work'])}x the work"


def shortfalls(rows: list[Row], other_tables: list[str]) -> str:
    lines = []
    for row in rows:
        found = {arm["arm"]: ", and ".join(faults(row, arm)) for arm in row["arms"]}
        if any(found.values()):
            each = (f"`{arm}`: {text}" for arm, text in found.items() if text)
            lines.append([row["row"], ". ".join(each)])
    for line in "".join(other_tables).splitlines():
        name, *cells = line.strip("| ").split(" | ")
        if flagged := [cell for cell in cells if re.search("MISSED|GROWS|CLIFF", cell)]:
            lines.append([name, "; ".join(flagged)])
    return table(["Row", "Shortfall"], lines)
