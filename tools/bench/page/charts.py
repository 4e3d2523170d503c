"""The charts of docs/performance.md."""

import re
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

from tables import Row, arm_of, best_peer, figure, is_headline, speed

OURS, LOST, PEER, FLOOR = "#1f6fb2", "#c8402f", "#d98a1f", "#777777"

# Text stays text, and the same figures give the same file.
rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tracer", "font.size": 9})
rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def save(chart: Figure, path: Path) -> None:
    chart.savefig(path, metadata={"Date": None, "Creator": None}, facecolor="white")


def draw_speeds(rows: list[Row], path: Path) -> None:
    bars = [
        (row["row"], speed(row, ours, peer), peer["arm"])
        for row in filter(is_headline, rows)
        if (ours := arm_of(row, "tracer")) and (peer := best_peer(row))
    ]
    chart = Figure(figsize=(7.5, 0.9 + 0.21 * len(bars)), layout="constrained")
    axes = chart.subplots()
    for at, (_, ratio, peer) in enumerate(bars):
        axes.barh(at, ratio - 1, left=1, color=OURS if ratio >= 1 else LOST)
        axes.text(max(ratio, 1) * 1.05, at, f"{figure(ratio)}x {peer}", va="center")
    axes.set(xscale="log", xlim=(0.5, 250), ylim=(len(bars) - 0.4, -0.6))
    axes.set_xlabel("Tracer's speed as a multiple of the fastest peer's. Red is slower.")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20, 50], "0.5x 1x 2x 5x 10x 20x 50x".split())
    axes.set_yticks(range(len(bars)), [name for name, _, _ in bars])
    axes.minorticks_off()
    axes.axvline(1, color="black", linewidth=0.8)
    save(chart, path)


def draw_sizes(rows: list[Row], path: Path) -> None:
    chart = Figure(figsize=(7.5, 2.9), layout="constrained")
    panels = chart.subplots(1, 2, sharey=True)
    for axes, where, title in zip(panels, ("domain", "tcp"), ("In a domain", "Over TCP")):
        sized = [row for row in rows if re.fullmatch(rf"{where}/size/[1-9]\d*B", row["row"])]
        for name, colour in (("tracer", OURS), ("zeromq", PEER), ("socket-direct", FLOOR)):
            points = [
                (row["size"], arm["median"] * (row["size"] / 1000 if row["unit"] == "M/s" else 1))
                for row in sized
                if (arm := arm_of(row, name))
            ]
            axes.plot(*zip(*points), marker=".", color=colour, label=name)
        axes.set(xscale="log", title=title, xlabel="Size of a value")
        axes.set_xticks(
            [1e2, 1e3, 1e4, 1e5, 1e6, 1e7], "100 B,1 kB,10 kB,100 kB,1 MB,10 MB".split(",")
        )
        axes.minorticks_off()
    panels[0].set(ylabel="GB/s, every byte checked", ylim=(0, None))
    panels[1].legend(frameon=False)
    save(chart, path)
