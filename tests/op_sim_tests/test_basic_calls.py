"""Reductions, shuffles, sorting, scaled casts and the calls around them, against NumPy."""

import functools
from pathlib import Path

import numpy as np
import pytest
from basics_bench import COUNT, Bench, call_id
from onnx.helper import make_node
from support import make_model, value

from ge_plugin import InferenceSession
from ge_plugin.base.errors import GePluginError
from ge_plugin.project import library_for

PROJECT = Path(__file__).parents[1] / "projects/basics"
A2, P, B = "Ascend910B4", "Ascend310P3", "Ascend310B1"
A950 = "Ascend950PR_9589"
VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX = range(4)

# Each pair is a build of the kernel.
ON_A2 = [(A2, "f4"), (A2, "f2")]
ON_310P = [(P, "f4")]
ON_310B = [(B, "f2")]
ON_950 = [(A950, "f2")]
EVERYWHERE = ON_A2 + ON_310P + ON_310B + ON_950


@pytest.fixture(scope="module")
def library(project_cache):
    return library_for(PROJECT)


@pytest.fixture
def t(library, request):
    return Bench(library, *request.param)


def on(builds):
    return pytest.mark.parametrize("t", builds, indirect=True, ids="-".join)


def tree(values):
    """Sums of neighbours along the last axis, each rounded."""
    while values.shape[-1] > 1:
        values = values[..., ::2] + values[..., 1::2]
    return values[..., 0]


@on(EVERYWHERE)
@pytest.mark.parametrize("count", [1, 63, 128, 4001])
@pytest.mark.parametrize(("name", "find"), [("ReduceMax", np.argmax), ("ReduceMin", np.argmin)])
def test_an_extreme_comes_with_its_first_index(t, name, find, count):
    t.x = t.x.round()
    t.x[t.x == 0] = 0
    t.z[0] = t.x[find(t.x[:count])]
    t.check(name, count, False)
    t.z.view(t.word)[1] = find(t.x[:count])
    t.check(name, count, True)


@on(EVERYWHERE)
def test_the_index_of_a_strided_maximum_counts_from_the_start_of_the_source(t):
    places = t.places(40, 9, 1, 11).ravel()
    best = places[t.x[places].argmax()]
    t.z[0], t.z.view(t.word)[1] = t.x[best], best
    t.check("ReduceMaxStrided", 40, 9, 11)


@on(ON_A2)
def test_a_nan_is_the_maximum(t):
    t.x[70] = t.z[0] = np.nan
    t.check("ReduceMax", 200, False)


@on(EVERYWHERE)
@pytest.mark.parametrize("name", ["WholeReduceSum", "RepeatReduceSum", "vcadd"])
def test_each_repeat_is_added_as_a_tree(t, name):
    rows = np.zeros((5, t.width), t.x.dtype)
    rows[:, :53] = t.x[t.places(53, 5, 2, 17)]
    t.z[0:15:3] = tree(rows)
    t.check(name, 53, 5, 3, 2, 17)


@on(EVERYWHERE)
@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize(("kind", "find"), [("Max", np.argmax), ("Min", np.argmin)])
def test_each_repeat_gives_its_extreme_in_the_orders_that_the_chip_has(t, kind, find, order):
    arguments = (f"WholeReduce{kind}", 53, 5, 2, 1, 9, order)
    if order not in {P: (VALUE_INDEX, INDEX_VALUE), B: (VALUE_INDEX, ONLY_VALUE)}.get(
        t.soc, range(4)
    ):
        with pytest.raises(GePluginError, match=r"unsupported-on-chip.*order.*basics\.cpp:\d+"):
            t.run(*arguments, checked=False)
        return
    rows = t.x[t.places(53, 5, 1, 9)]
    indices = find(rows, 1)
    values = rows[range(5), indices].view(t.word)
    if order == ONLY_INDEX:
        t.z.view("u4")[0:10:2] = indices
    elif order == ONLY_VALUE:
        t.z.view(t.word)[0:10:2] = values
    else:
        pairs = (values, indices) if order == VALUE_INDEX else (indices, values)
        t.z.view(t.word).reshape(-1, 2)[0:10:2] = np.stack(pairs, 1)
    t.check(*arguments)


@on(ON_A2)
def test_a_mask_of_bits_leaves_lanes_out(t):
    lanes = np.r_[0, 4:8, 12:16, 48:56, 64:66]
    lanes = lanes[lanes < t.width]
    t.x[[1, 20]] = 99
    t.z[0], t.z.view(t.word)[1] = t.x[lanes].max(), lanes[t.x[lanes].argmax()]
    t.check("MaxOfBits")


@on(EVERYWHERE)
@pytest.mark.parametrize(
    "name", ["BlockReduceSum", "BlockReduceMax", "BlockReduceMin", "PairReduceSum"]
)
def test_each_block_or_pair_gives_a_result_and_some_chips_fill_the_gaps(t, name):
    limit = np.inf if t.soc == A950 else 65504
    group = 2 if name.startswith("Pair") else t.block
    empty, join = {
        "Sum": (0, tree),
        "Max": (-limit, lambda a: a.max(-1)),
        "Min": (limit, lambda a: a.min(-1)),
    }[name[-3:]]
    rows = np.full((3, t.width), empty, t.x.dtype)
    rows[:, :37] = t.x[t.places(37, 3, 2, 20)]
    groups = t.width // group
    written = groups if t.soc in (B, A950) else -(-37 // group)
    t.z.reshape(-1, groups)[0:6:2, :written] = join(rows.reshape(3, groups, group))[:, :written]
    t.check(name, 37, 3, 2, 2, 20)


@on(ON_A2)
def test_registers_hold_the_last_sum_and_the_last_extreme(t):
    t.z[0] = functools.reduce(np.add, tree(t.x[: 3 * t.width].reshape(3, -1)))
    t.check("GetAccVal", 3 * t.width)
    t.z[0], t.z.view(t.word)[1] = t.x[: 4 * t.width].min(), t.x[: 4 * t.width].argmin()
    t.check("GetReduceMaxMinCount", t.width, 4)


@on(ON_A2)
def test_a_stride_given_in_elements_is_caught_at_its_line(t):
    source = (PROJECT / "op_kernel/basics.cpp").read_text(encoding="utf-8")
    line = source[: source.index("WholeReduceSum(")].count("\n") + 1
    with pytest.raises(GePluginError, match=rf"ub-out-of-bounds.*basics\.cpp:{line}, core"):
        t.run("WholeReduceSum", t.width, COUNT // t.width, 1, 1, t.width)


@on(ON_A2 + ON_310P + ON_950)
def test_brcb_fills_a_block_with_each_element(t):
    t.z[t.places(t.width, 3, 2, 17)] = t.x[:24].repeat(t.block).reshape(3, -1)
    t.check("Brcb", 3, 2, 17)


@on(ON_A2 + ON_310B + ON_950)
@pytest.mark.parametrize(("name", "lanes"), [("Copy", 53), ("CopyCounted", 300)])
def test_copy_takes_strides_and_in_counter_mode_long_repeats(t, name, lanes):
    t.z[t.places(lanes, 3, 2, 90)] = t.x[t.places(lanes, 3, 1, 0)]
    t.check(name, lanes, 3, 2, 1, 90, 0)


@on(EVERYWHERE)
def test_a_strided_gather_reads_a_repeat_of_offsets_each_time(t):
    indices = t.random.integers(0, 4000, (3, t.width))
    t.y.view("u4")[: indices.size] = indices.ravel() * t.x.itemsize
    t.z[t.places(53, 3, 1, 10)] = t.x[t.block + indices[:, :53]]
    t.check("Gather", 32, 53, 3, 10)


@on(ON_310P + ON_310B)
def test_scatter(t):
    indices = t.random.permutation(4000)[:301]
    t.y.view("u4")[:301] = indices * t.x.itemsize
    t.z[t.block + indices] = t.x[:301]
    t.check("Scatter", 32, 301)


@on(ON_A2 + ON_310B + ON_950)
def test_gatherb_moves_blocks(t):
    blocks = t.random.integers(0, 200, 16)
    t.y.view("u4")[:16] = blocks * 32
    t.z[t.places(t.width, 2, 2, 20)] = t.x.reshape(-1, t.block)[blocks].reshape(2, -1)
    t.check("Gatherb", 2, 2, 20)


@on(EVERYWHERE)
@pytest.mark.parametrize("count", [0, 150])
@pytest.mark.parametrize("pattern", range(7))
def test_gather_mask_keeps_the_chosen_elements_and_counts_them(t, pattern, count):
    by_repeat = count and t.soc != P
    lanes = count if by_repeat else t.width
    lane = np.arange(lanes)
    if pattern == 0:
        chosen = np.unpackbits(t.y.view("u1"), bitorder="little").reshape(-1, 256)[:3, :lanes] == 1
    else:
        period, first = (2, pattern - 1) if pattern < 3 else (4, pattern - 3)
        chosen = np.tile(lane % period == first, (3, 1))
    total = count if count and not by_repeat else None
    kept = t.x[t.places(lanes, 3, 1, 30)].ravel()[:total][chosen.ravel()[:total]]
    t.z[: kept.size], t.z.view(t.word)[-1] = kept, kept.size
    t.check("GatherMask", pattern, count != 0, count, 1, 3, 30, 1)


@on(EVERYWHERE)
def test_create_vec_index(t):
    t.z[:1001] = np.arange(-7, 994)
    t.check("CreateVecIndex", -7, 1001)
    t.z[:] = t.y
    t.z[t.places(20, 3, 1, 9)] = 5 + t.places(20, 3, 1, 8)
    t.check("CreateVecIndexStrided", 5, 20, 3, 9)


@on([(A2, "f2"), *ON_310B])
@pytest.mark.parametrize("in_place", [False, True])
def test_transpose(t, in_place):
    t.z[:256] = (t.y if in_place else t.x)[:256].reshape(16, 16).T.ravel()
    t.check("Transpose", in_place)


@on(ON_A2 + ON_310P)
@pytest.mark.parametrize(("kind", "shape"), [(11, (2, 5, 48)), (12, (2, 48, 5))])
def test_transpose_between_layouts(t, kind, shape):
    t.z[:480] = t.x[:480].reshape(shape).swapaxes(1, 2).ravel()
    t.check("TransposeLayout", 2, 5, 3, 16, kind)


@on(EVERYWHERE)
@pytest.mark.parametrize("by_address", [False, True])
def test_trans_data_turns_16_planes_into_channels(t, by_address):
    t.z[: 80 * t.block] = t.x[: 80 * t.block].reshape(16, -1).T.ravel()
    t.check("TransDataTo5HD", 1, 5, 5, 16, 1, by_address)


@on(ON_A2[:1])
@pytest.mark.parametrize("to_high", [False, True])
def test_trans_data_takes_half_blocks_of_bytes_and_adds_strides_to_a_single_repeat(t, to_high):
    source, dst = (each.view("u1").reshape(-1, 2, 16) for each in (t.x, t.z))
    dst[2:18, int(to_high)] = source[3:19, int(not to_high)].T
    t.check("TransDataBytes", 1, 1, 1, 2, 3, to_high)


def falling(scores):
    return np.argsort(-scores, axis=-1, kind="stable")


@on(ON_A2 + ON_310B + ON_950)
def test_sort32_pairs_each_score_with_its_index(t):
    t.x = t.x.round()
    order = (falling(t.x[:96].reshape(3, 32)) + np.c_[0:96:32]).ravel()
    z, findings = t.run("Sort32", 3)
    assert findings == []
    np.testing.assert_array_equal(z.reshape(-1, 8 // z.itemsize)[:96, 0], t.x[order])
    np.testing.assert_array_equal(z.view("u4")[1:192:2], t.y.view("u4")[order])


@on(EVERYWHERE)
@pytest.mark.parametrize("stops", [False, True])
def test_sorted_lists_merge(t, stops):
    name, fields, score = ("MrgSort4", 8, 4) if t.soc == P else ("MrgSort", 8 // t.x.itemsize, 0)
    lengths = [30, 7, 19]
    lists = [t.x[512 * i :][: n * fields].reshape(n, fields) for i, n in enumerate(lengths)]
    for each in lists:
        each[:, score] = -np.sort(-each[:, score].round())
    order = falling(np.concatenate(lists)[:, score])
    if stops:
        order = order[: np.isin(order, np.cumsum(lengths) - 1).argmax() + 1]
    t.z[: order.size * fields] = np.concatenate(lists)[order].ravel()
    t.z[-3:] = np.bincount(np.repeat(range(3), lengths)[order], minlength=3)
    t.check(name, *lengths, stops)


@on(ON_310P)
def test_region_proposals(t):
    proposals = t.x[:256].reshape(32, 8)
    t.z[:32] = proposals[:, 5]
    t.check("ProposalExtract", 2, 5)
    t.z[:] = t.y
    t.z[4:256:8] = t.x[:32]
    t.check("ProposalConcat", 2, 4)
    t.z[:256] = proposals[falling(proposals[:, 4].reshape(2, 16)) + np.c_[[0, 16]]].ravel()
    t.check("RpSort16", 2)


@on(ON_A2[:1])
@pytest.mark.parametrize("name", ["CastScaled", "CastDeq32", "AddDeqRelu"])
def test_int32_becomes_float16_through_the_scale(t, name):
    x, y = t.x.view("i4"), t.y.view("i4")
    x[:], y[:] = t.random.integers(-80_000, 80_000, (2, COUNT))
    t.z.view("f2")[:301] = (np.maximum(x + y, 0) if name == "AddDeqRelu" else x)[:301] * 0.375
    t.check(name, 301)


@on(ON_A2[:1] + ON_310P)
def test_int16_is_quantised_into_half_blocks(t):
    t.x.view("i2")[:160] = x = t.random.integers(-3000, 3000, 160)
    x = x.reshape(10, 16)
    halves = t.z.view("u1").reshape(-1, 2, 16)
    halves[:10, 0] = (np.rint(x / 8).clip(-256, 255) - 20).clip(0, 255)
    t.check("CastDeq16", 160, -20)
    t.z[:] = t.y
    lane = np.arange(16)
    halves.view("i1")[:10, 1] = (np.rint(x * lane / 64).clip(-256, 255) + lane - 8).clip(-128, 127)
    t.check("CastDeqByLane", 160)


@on([(A2, "f2")])
def test_int4_is_packed_low_bits_first(t):
    nibbles = np.rint(t.x[:302]).clip(-8, 7).astype("i1").view("u1") & 15
    t.z.view("u1")[32:183] = nibbles[::2] | nibbles[1::2] << 4
    t.check("ToInt4", 302)
    t.z[:] = t.y
    packed = t.x.view("i1")[:151]
    t.z[:302] = np.stack([packed << 4 >> 4, packed >> 4], 1).ravel()
    t.check("FromInt4", 302)


@on(ON_A2 + ON_310P)
def test_the_compare_register(t):
    z, findings = t.run("GetCmpMask")
    bits = np.unpackbits(z.view("u1"), bitorder="little")[: t.width]
    np.testing.assert_array_equal(bits, (t.x < t.y)[: t.width])
    # A repeat of float32 fills half of the register. Only on A2 is the rest known to be zeros.
    assert [each["code"] for each in findings] == ["uninitialised-read"] * (t.soc == P)
    if t.soc == A2:
        assert not z.view("u1")[t.width // 8 : 16].any()
    count = 2 * t.width
    bits = np.unpackbits(t.x.view("u1"), bitorder="little")[:count]
    for name, chosen, other in [
        ("SelectByBits", np.tile(bits[: t.width], 2), t.y[:count]),
        ("SelectScalar", bits, t.y[0]),
        ("SelectByAddress", bits, t.y[:count]),
    ]:
        t.z[:count] = np.where(chosen, t.x[:count], other)
        t.check(name)


@on(ON_A2)
def test_operators_fill_the_size_of_their_result(t):
    t.z[:100] = (t.x * t.y - t.x)[:100]
    t.check("Operators", 100)
    t.z[:] = t.y
    t.z.view("u1")[:32] = np.packbits((t.x < t.y)[:256], bitorder="little")
    t.check("Less", 256)


@on(ON_A2)
def test_a_call_may_be_passed_by_its_address(t):
    t.z[:50] = t.x[:50] * 3
    t.z[:20] -= t.x[:20]
    t.check("ByAddress", 70)


@on(ON_A2[:1])
def test_built_in_functions_work_on_addresses(t):
    x, z = t.x.view("i2"), t.z.view("i2")
    z[:256] = x[:256].reshape(16, 16).T.ravel()
    z[:128] -= 3
    z[256:288] = x[np.r_[0:16, 32:48]]
    t.check("BuiltIns")


@on([(A2, "f2")])
@pytest.mark.parametrize("count", [16, 333, 2048])
def test_a_widening_cast_may_read_the_second_half_of_its_destination(t, count):
    start = -(-count // 16) * 16
    t.z.view("f4")[:count] = t.y[start : start + count]
    t.check("WidenInPlace", count, start)
    with pytest.raises(GePluginError, match="operand-overlap"):
        t.run("WidenInPlace", count, start - 16)


@on(ON_A2[:1])
def test_a_run_goes_on_past_a_freed_tensor_and_a_flag_set_twice(t):
    for checked in (False, True):
        z, findings = t.run("Survivable", checked=checked)
        np.testing.assert_array_equal(z[:64], np.abs(t.x[:64]))
    assert [each["code"] for each in findings] == ["unpaired-flag", "use-after-free"]


@on(ON_A2)
def test_the_checker_sees_what_a_pointer_into_ub_has_written(t):
    t.z[:16] = t.x[15::-1]
    t.check("Pointers", 16)
    assert [each["code"] for each in t.run("Pointers", 32)[1]] == ["uninitialised-read"]


@on(ON_A2)
def test_scalars_in_gm_and_in_the_tiling_data(t):
    t.z.view("i4")[0], t.z[16:18] = 77, t.x[1:3]
    t.check("TilingPointer", 0, 77)
    with pytest.raises(GePluginError, match=r"input-written.*pointer to 'x'"):
        t.run("WriteInput", checked=False)


@on(ON_A2[:1])
def test_a_replay_does_not_keep_a_value_that_was_read_through_a_pointer(t):
    node = make_node("Basics", "xy", "z", domain="custom", call=call_id("TilingPointer"))
    model = make_model([node], [value("x"), value("y")], [value("z")])
    session = InferenceSession(model, project=PROJECT, soc=t.soc)
    for run in range(5):
        t.x[2] = run
        assert session.run(None, {"x": t.x, "y": t.y})[0][17] == run


@on(ON_A2[:1] + ON_310P)
def test_scalar_calls(t):
    t.z.view("i8")[:11] = [3, 4, 55, 54, 3, 2, 15, 9, 7, 1, 2 if t.soc == A2 else 0]
    t.check("Scalars", 0b1_0101_0000)


@pytest.mark.parametrize(
    ("t", "name"),
    [(ON_A2[0], name) for name in ("Scatter", "RpSort16", "Transpose")]
    + [(ON_310P[0], name) for name in ("Copy", "Sort32", "Gatherb", "FromInt4")]
    + [(ON_310B[0], name) for name in ("Brcb", "GetCmpMask", "TransposeLayout", "ToInt4")],
    indirect=["t"],
)
def test_a_call_that_the_chip_lacks_stops_at_its_line(t, name):
    with pytest.raises(GePluginError, match=r"unsupported-on-chip.*basics\.cpp:\d+"):
        t.run(name, 2, 1, 1, 16, 11, checked=False)
