"""Conversion of an ONNX model to an offline model (.om) with CANN's atc."""

from ge_plugin.atc.conversion import convert

__all__ = ["convert"]
