"""Rewrites the tables of calls in these pages from the host model's own (`make docs`)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ge_plugin.native.library import Json
from ge_plugin.project import library_for

PAGES = [Path(__file__).with_name(name) for name in ("modelled.md", "high-level.md")]
# Cast has too many pairs for a cell, and a copy within UB takes any dtype.
LEFT_OUT = ("Cast", "DataCopy")
BASE = "A2 and A3"


def table(head: list[str], calls: Iterable[tuple[str, ...]]) -> str:
    """Each call is a name and its cells. Those with the same cells share a row."""
    names: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, *cells in calls:
        names[tuple(cells)].append(f"`{name}`")
    rows = [head, ["---"] * len(head), *([", ".join(group), *key] for key, group in names.items())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def compared(own: list[str], base: list[str]) -> str:
    """A chip's dtypes, as their difference from the base's if that is shorter."""
    more = [dtype for dtype in own if dtype not in base]
    fewer = [dtype for dtype in base if dtype not in own]
    if not own or not base or (more and fewer) or len(fewer) >= len(own):
        return ", ".join(own) or "none"
    if more:
        return f"also {', '.join(more)}"
    return f"not {', '.join(fewer)}" if fewer else "same"


def tables() -> dict[str, str]:
    """By the source that the comment above each names."""
    model = library_for(None).describe_model()
    others = [name for name in model["architectures"] if name != BASE]
    head, high = ["Calls", BASE, *others], model["high_level"]
    basic = [row for row in model["instructions"] if row["name"] not in LEFT_OUT]

    def dtypes(row: Json) -> list[str]:
        of = dict(zip(model["architectures"], row["dtypes"], strict=True))
        return [compared(of[BASE], []), *(compared(of[name], of[BASE]) for name in others)]

    return {
        "op_sim/include/op_sim/instructions.def": table(
            [*head, "Cost", "Accuracy"],
            ((row["name"], *dtypes(row), row["cost"], row["accuracy"]) for row in basic),
        ),
        "op_sim/include/op_sim/high_level.def": table(
            [*head, "In place", "Accuracy"],
            ((r["name"], *dtypes(r), r["in_place"], r["accuracy"]) for r in high),
        ),
    }


def rewritten(page: str) -> str:
    for source, text in tables().items():
        before, mark, after = page.partition(f"<!-- From {source}, by `make docs`. -->\n\n")
        if mark:
            page = "".join([before, mark, text, "\n\n", after.split("\n\n", 1)[1]])
    return page


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(rewritten(path.read_text(encoding="utf-8")), encoding="utf-8")
