"""Runnable .om files of z = x + y, one for each way of taking shapes."""

import numpy as np
from stand_ins import om_writer
from support import add_model, assert_same_bits, random_array

KINDS = {
    "static": {"input_shapes": {"x": [2, 3]}},
    "batch": {"input_shapes": {"x": [-1, 3]}, "batch_gears": [2, 4, 8]},
    "dims": {"input_shapes": {"x": [-1, 3]}, "dim_gears": [[2], [4], [8]]},
    "range": {"input_shapes": {"x": [(2, 8), 3]}},
    "open": {"input_shapes": {"x": [-1, 3]}},
}


def write(folder, kind="static", dtype="float32", *, soc="Ascend910B4", **options):
    model = add_model(["n", 3], [3], dtype)
    return om_writer.write_runnable(folder / f"{kind}.om", model, soc=soc, **KINDS[kind], **options)


def feeds(rows=2, dtype="float32", seed=0):
    return {"x": random_array((rows, 3), dtype, seed), "y": random_array(3, dtype, seed + 1)}


def assert_adds(session, feed=None):
    feed = feed or feeds()
    (result,) = session.run(None, feed)
    assert_same_bits(result, np.add(feed["x"], feed["y"]))
    return result
