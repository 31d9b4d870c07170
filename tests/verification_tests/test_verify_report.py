import numpy as np
import pytest
from onnx import helper
from support import (
    DTYPES,
    FLOATS,
    add_custom,
    add_model,
    branching_model,
    function_model,
    looping_model,
    make_model,
    random_array,
    value,
)

import onnx_export
from ge_plugin import verify
from ge_plugin.base.comparison import Difference, compare
from ge_plugin.graph.model import read_model
from ge_plugin.project.operator import ADD_CUSTOM
from ge_plugin.project.reference import Reference
from ge_plugin.verification.nodes import verify_model


def verify_against(model, compute):
    references = {ADD_CUSTOM: Reference(compute)}
    return verify_model(read_model(model, [ADD_CUSTOM], "910B4"), references, {})


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_is_exact(dtype):
    report = verify(add_model((7, 33), (33,), dtype))
    (node,) = report.nodes
    assert report.ok
    assert report.launches == {dtype: 1}
    assert (node.status, node.dtype, node.elements, node.max_ulp) == ("exact", dtype, 231, 0)


def test_a_difference_is_counted_located_and_measured():
    def reference(x, y):
        total = x + y
        total.view(np.uint32)[1, 1:] += np.uint32([1, 3])
        return total

    report = verify_against(add_model(), reference)
    (node,) = report.nodes
    assert not report.ok
    assert (node.status, node.mismatches, node.first_index, node.max_ulp) == (
        "mismatch",
        2,
        (1, 1),
        3,
    )


@pytest.mark.parametrize("wrong", [0, 1])
def test_a_large_output_is_compared_in_parts_until_one_differs(wrong):
    x, sizes = np.zeros((1100, 1000), np.float32), []
    x[-1, -1] = 5

    def reference(x, y):
        sizes.append(x.size)
        return x + y + np.float32(wrong) * (x == 5)

    model = read_model(add_model(x.shape, [1000]), [ADD_CUSTOM], "910B4")
    references = {ADD_CUSTOM: Reference(reference, is_elementwise=True)}
    (node,) = verify_model(model, references, {"x": x, "y": np.ones(1000, np.float32)}).nodes
    assert (node.mismatches, node.first_index) == ((1, (1099, 999)) if wrong else (0, None))
    assert (x.size in sizes) == wrong


def test_a_failure_in_the_observer_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        verify_against(add_model(), lambda *_: 1 / 0)


@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_and_infinity(dtype):
    x, y = np.array([np.nan, np.inf, np.inf], dtype), np.array([1, -np.inf, 1], dtype)
    assert verify(add_model((3,), (3,), dtype), {"x": x, "y": y}).ok


def test_a_branch_not_taken_is_reported():
    report = verify(branching_model(), {"flag": np.array(True)})
    assert {node.name: node.status for node in report.nodes} == {"then": "exact", "else": "not run"}
    assert "1 did not run" in report.summary


def test_each_iteration_and_each_call_is_compared():
    assert [(node.runs, node.elements) for node in verify(looping_model(3)).nodes] == [(3, 12)]
    assert [node.status for node in verify(function_model()).nodes] == ["exact", "exact"]


@pytest.mark.parametrize(
    ("model", "summary"),
    [
        (onnx_export.restore_adds(add_model()), "no AddCustom node"),
        (looping_model(0), "nothing was verified"),
        (add_model((0, 3)), "nothing was verified"),
    ],
    ids=["no node", "never ran", "empty"],
)
def test_no_launch_is_not_a_pass(model, summary):
    report = verify(model)
    assert not report.ok
    assert summary in report.summary


def test_random_integers_span_their_range_unless_they_may_be_indices():
    nodes = [
        add_custom("free", "free", "z"),
        add_custom("index", "index", "sum"),
        helper.make_node("Gather", ["table", "sum"], ["picked"]),
    ]
    inputs = [value(name, "int32", [99]) for name in ("free", "index")]
    model = make_model(
        nodes, inputs, [value("z", "int32"), value("picked")], {"table": random_array((3,))}
    )
    largest = []

    def reference(x, y):
        largest.append(x.max())
        return x + y

    assert verify_against(model, reference).ok
    assert min(largest) == 1
    assert max(largest) > 2**30


@pytest.mark.parametrize(
    ("dtype", "found", "expected", "difference"),
    [
        ("float32", [1, np.nan], [1, -np.nan], Difference(0, None, 0)),
        ("float32", [1, np.nan], [1, 2], Difference(1, (1,), None)),
        ("float32", [0.0], [-0.0], Difference(1, (0,), 0)),
        ("float16", [2**-24], [-(2**-24)], Difference(1, (0,), 2)),
        ("bfloat16", [1, 256], [1, 260], Difference(1, (1,), 2)),
        ("int64", [-(2**63)], [2**63 - 1], Difference(1, (0,), 2**64 - 1)),
        ("uint8", 3, 250, Difference(1, (), 247)),
    ],
)
def test_compare(dtype, found, expected, difference):
    assert compare(np.array(found, dtype), np.array(expected, dtype)) == difference
