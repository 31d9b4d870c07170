import itertools
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import add_custom, add_model, make_model, save_with_external_weights, value
from test_cli import _in_scratch_folder, invoke, refusal, saved  # noqa: F401

from ge_plugin.profiling import timeline_trace

ROOT = Path(__file__).parents[2]
SVG = "{http://www.w3.org/2000/svg}"


def two_nodes(size=2**20):
    nodes = [add_custom("s", "s", "t", "small"), add_custom("x", "x", "z", "large")]
    inputs = [value("s", shape=[8]), value("x", shape=[size])]
    return saved(make_model(nodes, inputs, [value("t"), value("z")]))


def spans(path="t.json"):
    events = json.loads(Path(path).read_text())["traceEvents"]
    found = [event for event in events if event["ph"] == "X"]
    return [e for e in found if e["pid"] == 1], [e for e in found if e["pid"] != 1]


def title(path="t.svg"):
    return ElementTree.parse(path).findtext(f"{SVG}title")


def test_the_tables_hold_the_counts_and_label_the_time():
    output = invoke("profile", saved(add_model([9], [9])))
    assert re.search(r"add +128 +64 +1.78 +2\+1 +64-64 +1 ", output)
    assert "modelled us" in output


def test_the_picture_shows_the_slowest_node_or_the_chosen_one():
    invoke("profile", two_nodes(), "-o", "t.svg")
    assert title() == "Modelled timeline of large"
    invoke("profile", two_nodes(), "-o", "t.svg", "--node", "small")
    assert title() == "Modelled timeline of small"
    lanes = ElementTree.parse("t.svg").findall(f"{SVG}g")
    bars = {lane.get("id"): len(lane.findall(f"{SVG}rect")) for lane in lanes}
    assert bars == {"copy-in": 2, "vector": 1, "copy-out": 1}


def test_the_trace_agrees_with_the_counts():
    small, large = json.loads(invoke("profile", two_nodes(), "--trace", "t.json", "--json"))[
        "nodes"
    ]
    nodes, instructions = spans()
    assert [node["name"] for node in nodes] == ["small", "large"]
    assert nodes[1]["ts"] == pytest.approx(small["modelled_us"], abs=0.002)
    assert len({each["pid"] for each in instructions}) == large["cores"]
    copied = sum(each["args"]["bytes"] for each in instructions if "Copy" in each["name"])
    assert copied == small["gm_bytes"] + large["gm_bytes"]
    end = max(each["ts"] + each["dur"] for each in instructions)
    assert end == pytest.approx(small["modelled_us"] + large["modelled_us"], abs=0.05)
    for a, b in itertools.pairwise(sorted(instructions, key=lambda each: each["tid"])):
        assert a["tid"] != b["tid"] or a["ts"] + a["dur"] <= b["ts"] + 1e-9


def test_long_timelines_are_cut_and_say_so(monkeypatch):
    monkeypatch.setattr(timeline_trace, "MAX_EVENTS", 500)
    assert "trace is cut" in invoke("profile", two_nodes(2**26), "--trace", "t.json", "-o", "t.svg")
    nodes, instructions = spans()
    assert 400 < len(instructions) <= 500
    assert [node["args"]["truncated"] for node in nodes] == [False, True]
    assert "cut after its first 400" in Path("t.svg").read_text(encoding="utf-8")


def test_names_stay_text():
    name = '<script>"&加\x1b[31m\n'
    model = saved(add_model(name=name))
    assert "\x1b" not in invoke("profile", model, "-o", "t.svg", "--trace", "t.json")
    assert title() == r'Modelled timeline of <script>"&加\x1b[31m\n'
    assert spans()[0][0]["name"] == name


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-o t.svg --soc 310P3", 2, "no cost model"),
        ("--trace t.json --soc 310B1", 2, "no cost model"),
        ("-o t.svg --trace t.json --node ad", 2, "nearest: 'add'"),
        ("--node add", 2, "add -o"),
        ("-o t.png", 2, "ends in .svg"),
        ("-o t.svg --trace ./t.svg", 2, "its own file"),
        ("--trace m.onnx", 2, "m.onnx"),
        ("--trace weights.bin", 2, "weights.bin"),
        ("-o t.svg --trace m.onnx/t.json", 1, "Cannot write"),
    ],
)
def test_refusals_write_nothing(arguments, status, message):
    save_with_external_weights("m.onnx", np.ones(100, np.float32))
    assert message in refusal("profile", "m.onnx", *arguments.split(), status=status)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (add_model(["n"], [1]), "--input-shape"),
        (add_model([0], [1]), "empty output"),
        (make_model([], [value("x")], [value("x")]), "no AddCustom node"),
    ],
    ids=["open", "empty", "no node"],
)
def test_nothing_to_show_is_an_error(model, message):
    assert message in refusal("profile", saved(model), "-o", "t.svg", status=1)


def test_the_documented_picture_is_what_its_command_draws():
    page = (ROOT / "docs/profiling.md").read_text(encoding="utf-8")
    code, command = re.findall(r"```(?:python|sh)\n(.*?)```", page, re.DOTALL)[:2]
    exec(code, {})
    invoke(*shlex.split(command)[1:])
    drawn = Path("timeline.svg").absolute()
    assert drawn.read_bytes() == (ROOT / "docs/timeline.svg").read_bytes(), f"copy {drawn} to docs"
