"""Exact counts and modelled times of the kernel on an Ascend910B1. Nothing runs on an NPU."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ge_plugin.native.library import Json, Operand, default_library

MI = 1 << 20
Shapes = tuple[list[int], list[int]]


def scaled(inner: int, shapes: Callable[[int], Shapes]) -> list[Shapes]:
    """From just over 1 Mi elements up to 100 Mi, with a leading size of n and `inner` for each."""
    return [shapes(-(-int(size * MI) // inner)) for size in (1, 1.3, 2, 5, 16, 64, 95, 100)]


def attention(side: int) -> list[Shapes]:
    return scaled(12 * side * side, lambda n: ([n, 12, side, side], [n, 1, 1, side]))


def positions(length: int) -> list[Shapes]:
    return [([n, length, 768], [length, 768]) for n in (2, 3, 4, 7, 16, 33, 64)]


PATTERNS = {
    "same shape": scaled(1, lambda n: ([n], [n])),
    "scalar": scaled(1, lambda n: ([n], [])),
    "[B,S,768]+[768]": scaled(77 * 768, lambda n: ([n, 77, 768], [768])),
    "[B,S,768]+[S,768]": [each for s in (512, 577, 1024, 1500, 2048) for each in positions(s)],
    "[N,64,56,56]+[64,1,1]": [([n, 64, 56, 56], [64, 1, 1]) for n in (6, 7, 8)],
    **{f"[B,12,S,S]+[B,1,1,S], S={side}": attention(side) for side in (16, 77, 128)},
    "[N,3]+[3]": scaled(3, lambda n: ([n, 3], [3])),
    "[N,7]+[N,1]": scaled(7, lambda n: ([n, 7], [n, 1])),
}


@dataclass(frozen=True)
class Ratios:
    traffic: float  # GM bytes over the minimum
    imbalance: float
    time: float  # modelled, over that of a same-shape add with the same output


def profile(dtype: str, *shapes: list[int]) -> Json:
    operands = [Operand(np.dtype(dtype), shape) for shape in shapes]
    found: Json = default_library().plan(operands, soc="910B1", profile=True)["profile"]
    return found


def traffic(found: Json) -> float:
    return float(found["gm_bytes"] / found["min_gm_bytes"])


def ratios(pattern: str) -> Iterator[Ratios]:
    for dtype in ("float16", "float32"):
        for full, other in PATTERNS[pattern]:
            same_shape = profile(dtype, full, full)
            for found in (profile(dtype, full, other), profile(dtype, other, full)):
                yield Ratios(
                    traffic(found),
                    found["imbalance"],
                    found["modelled_us"] / same_shape["modelled_us"],
                )


def random_broadcast(rng: random.Random) -> Shapes:
    """Rank 2 to 5, and 1 Mi to 100 Mi elements, evenly in the logarithm.

    Each axis is as likely to be in both operands as in either alone. Half of the sizes from 16 up
    are rounded to a multiple of 16.
    """
    while True:
        cuts = sorted(rng.random() for _ in range(rng.randint(1, 4)))
        elements = MI * 100 ** rng.random()
        sizes = [max(2, round(elements ** (b - a))) for a, b in pairwise([0, *cuts, 1])]
        sizes = [n // 16 * 16 if n >= 16 and rng.random() < 0.5 else n for n in sizes]
        owners = [rng.choice(["xy", "x", "y"]) for _ in sizes]
        x = [n if "x" in owner else 1 for n, owner in zip(sizes, owners, strict=True)]
        y = [n if "y" in owner else 1 for n, owner in zip(sizes, owners, strict=True)]
        if x != y and MI <= math.prod(sizes) <= 100 * MI:
            return x, y


def random_profiles(count: int = 200, seed: int = 0) -> dict[str, Json]:
    rng = random.Random(seed)
    cases = [(rng.choice(["float16", "float32"]), random_broadcast(rng)) for _ in range(count)]
    return {f"{dtype} {x} + {y}": profile(dtype, x, y) for dtype, (x, y) in cases}


def random_table() -> Table:
    profiles = random_profiles()
    table = Table("worst cases", "traffic / minimum", "busiest / mean", title="Random broadcasts")
    for name in sorted(profiles, key=lambda name: -traffic(profiles[name]))[:5]:
        found = profiles[name]
        table.add_row(Text(name), f"{traffic(found):.3f}", f"{found['imbalance']:.3f}")
    close = sum(traffic(found) <= 1.05 for found in profiles.values())
    busiest = max(found["imbalance"] for found in profiles.values())
    table.caption = f"{close} of {len(profiles)} within 1.05; busiest / mean at most {busiest:.3f}"
    return table


def main() -> None:
    table = Table(
        "pattern",
        "traffic / minimum",
        "busiest / mean",
        "modelled time / same shape",
        title="Ascend910B1, float16 and float32, worst case from 1 Mi elements up",
    )
    for pattern in PATTERNS:
        worst = np.max([[each.traffic, each.imbalance, each.time] for each in ratios(pattern)], 0)
        table.add_row(Text(pattern), *(f"{value:.3f}" for value in worst))
    console = Console(width=110)
    console.print(table)
    console.print(random_table())
    modelled = profile("float16", [8192, 8192], [8192, 8192])["modelled_us"]
    console.print(f"float16 8192 x 8192: {modelled:.1f} microseconds, modelled")


if __name__ == "__main__":
    main()
