"""The package's error type."""


class OnnxExportError(Exception):
    """A model, file or option that `onnx_export` cannot work with."""
