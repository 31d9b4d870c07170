"""What a fused node remembers, in its doc string: the spelling that it replaced, or the Cast."""

import re
from collections.abc import Collection
from typing import NamedTuple

import onnx

from ge_plugin.project.pattern import Pattern, Spelling
from onnx_export.graphs import is_add_custom

_GEMM_BIAS = "Gemm.bias"
_FOLDED = r"Fused from (a|the same) Cast before input ([01]) of (Add|AddCustom)"


class Folded(NamedTuple):
    op_type: str  # Add or AddCustom
    place: int  # of the input that the Cast gave
    is_shared: bool  # an earlier node has folded the same Cast

    def describe(self) -> str:
        cast = "the same Cast" if self.is_shared else "a Cast"
        return f"Fused from {cast} before input {self.place} of {self.op_type}"


def folded_into(node: onnx.NodeProto) -> Folded | None:
    found = re.fullmatch(_FOLDED, str(node.doc_string))
    is_folded = found and is_add_custom(node) and len(node.input) == 2
    return Folded(found[3], int(found[2]), found[1] != "a") if found and is_folded else None


def describe_replaced(spelling: Spelling, gemm_biases: Collection[int]) -> str:
    """`gemm_biases` are the steps that were no nodes, but part of a Gemm."""
    kinds = (_GEMM_BIAS if n in gemm_biases else kind for n, kind in enumerate(spelling.op_types))
    return f"Fused from spelling {spelling.number}: {' '.join(kinds)}"


def replaced_by(node: onnx.NodeProto, pattern: Pattern) -> tuple[Spelling, set[int]] | None:
    """None for a node that was not fused, or whose pattern has changed since."""
    if not (found := re.fullmatch(r"Fused from spelling (\d{1,9}): (.*)", str(node.doc_string))):
        return None
    biases = {number for number, kind in enumerate(found[2].split()) if kind == _GEMM_BIAS}
    for spelling in pattern.spellings:
        if describe_replaced(spelling, biases) == node.doc_string:
            return spelling, biases
    return None


def is_fused(node: onnx.NodeProto) -> bool:
    return str(node.doc_string).startswith("Fused from spelling ")
