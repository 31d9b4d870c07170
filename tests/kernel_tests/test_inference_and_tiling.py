import itertools

import numpy as np
import pytest
from kernel_oracle import CHIPS, tiling
from support import DTYPES, MIXED

from ge_plugin.base.errors import OperatorError
from ge_plugin.native.library import Operand, default_library

FLOAT = np.dtype("float32")


def infer(x, y, **options):
    return default_library().plan([x, y], **options)["outputs"][0]


@pytest.mark.parametrize(
    ("x", "y", "z"),
    [
        ([], [], []),
        ([-1, 1, 4], [3, 4], [-1, 3, 4]),
        ([-1], [5], [5]),
        ([-1], [1], [-1]),
        ([-1], [-1], [-1]),
        ([-1], [0], [0]),
        ([1], [0], [0]),
        (None, [3], None),
        ([], None, None),
    ],
)
def test_shapes(x, y, z):
    assert infer(Operand(FLOAT, x), Operand(FLOAT, y))["shape"] == z
    assert infer(Operand(FLOAT, y), Operand(FLOAT, x))["shape"] == z


def test_ranges_are_the_tightest_that_hold_every_broadcast():
    ranges = list(itertools.combinations_with_replacement(range(5), 2))
    for (x_low, x_high), (y_low, y_high) in itertools.product(ranges, ranges):
        x = Operand(FLOAT, [-1], [x_low], [x_high])
        y = Operand(FLOAT, [-1], [y_low], [y_high])
        pairs = itertools.product(range(x_low, x_high + 1), range(y_low, y_high + 1))
        sizes = [np.broadcast_shapes(a, b)[0] for a, b in pairs if a == b or 1 in (a, b)]
        if sizes:
            z = infer(x, y)
            assert (z["min_shape"], z["max_shape"]) == ([min(sizes)], [max(sizes)])
        else:
            with pytest.raises(OperatorError, match="make the ranges overlap"):
                infer(x, y)


def test_unbounded_range_beside_a_static_input():
    z = infer(Operand(FLOAT, [-1, -1], [1, 1], [-1, -1]), Operand(FLOAT, [16]))
    assert (z["min_shape"], z["max_shape"]) == ([1, 16], [-1, 16])


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ("bfloat16", "float16", "bfloat16 and float16"),
        ("float32", "int32", "float32 and int32"),
        ("float64", "float64", "float64 is not supported"),
        ("bool", "uint8", "bool and uint8"),
    ],
)
def test_dtypes_that_are_refused(x, y, message):
    with pytest.raises(OperatorError, match=message) as refusal:
        infer(Operand(np.dtype(x), [1]), Operand(np.dtype(y), [1]))
    assert refusal.value.stage == "infer_dtype"


def test_prototype_and_definition_agree():
    description = default_library().describe()
    for ports in ("inputs", "outputs"):
        distinct = [{**p, "dtypes": [*dict.fromkeys(p["dtypes"])]} for p in description[ports]]
        assert description["prototype"][ports] == distinct
    assert {*description["inputs"][0]["dtypes"]} == {*DTYPES, "bool"}


@pytest.mark.parametrize("soc", CHIPS)
def test_mixed_precision_gives_float32_wherever_the_chip_has_the_narrow_dtype(soc):
    expected = [[x, y, "float32"] for x, y in MIXED if {x, y} <= {*CHIPS[soc]["dtypes"]}]
    assert [each for each in CHIPS[soc]["signatures"] if len({*each}) > 1] == expected
    for x, y, z in expected:
        assert infer(Operand(np.dtype(x), [1]), Operand(np.dtype(y), [1]), soc=soc)["dtype"] == z


def test_origin_strings():
    accepted = ["custom::1::AddCustom", *(f"ai.onnx::{n}::AddCustom" for n in range(11, 19))]
    scalar = Operand(FLOAT, [])
    for origin in accepted:
        assert infer(scalar, scalar, origin=origin)["dtype"] == "float32"
    for origin in ("AddCustom", "custom::AddCustom", "custom::2::AddCustom"):
        with pytest.raises(OperatorError, match="no parser"):
            infer(scalar, scalar, origin=origin)


@pytest.mark.parametrize("soc", CHIPS)
def test_cores_grow_with_the_work(soc):
    cores = [tiling([n], [n], "float32", soc)["cores"] for n in (0, 1, 1024, 1 << 14, 1 << 20)]
    assert cores == sorted(cores)
    assert (cores[2], cores[-1]) == (1, CHIPS[soc]["vector_cores"])


@pytest.mark.parametrize("dtype", DTYPES)
def test_large_tensors_use_most_of_ub(dtype):
    used = tiling([1 << 28], [1 << 28], dtype)["ub_bytes"]
    assert 0.9 < used / CHIPS["Ascend910B4"]["ub_bytes"] <= 1


def test_an_output_past_64_bits_is_refused():
    with pytest.raises(OperatorError, match="more than"):
        tiling([1 << 40, 1], [1 << 40], "float32")
