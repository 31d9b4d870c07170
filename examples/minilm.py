"""Run all-MiniLM-L6-v2 with every Add on the AddCustom kernel, and compare with the original.

    pip install huggingface_hub
    python examples/minilm.py [model.onnx]

Without a path it downloads Xenova/all-MiniLM-L6-v2 (90 MB) from Hugging Face.
"""

import sys

import numpy as np
import onnxruntime

import ge_plugin
import onnx_export

SIZES = [(1, 16), (3, 77)]  # batch, sequence
VOCABULARY = 30522


def download() -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


def make_feeds(batch: int, sequence: int) -> dict[str, np.ndarray]:
    """Random tokens, padded as if the sentences differed in length."""
    generator = np.random.default_rng(0)
    lengths = generator.integers(sequence // 2, sequence, (batch, 1), endpoint=True)
    return {
        "input_ids": generator.integers(0, VOCABULARY, (batch, sequence)),
        "attention_mask": (np.arange(sequence) < lengths).astype(np.int64),
        "token_type_ids": np.zeros((batch, sequence), np.int64),
    }


def main(path: str) -> int:
    result = onnx_export.replace_adds(path, dtypes=ge_plugin.supported_dtypes())
    print(f"replaced {len(result.replaced)} Add nodes, left {len(result.skipped)}")

    # Optimisers fuse a standard Add into its neighbours, which changes the rounding.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    original = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    all_equal = True
    with ge_plugin.InferenceSession(result.model, optimize=False) as rewritten:
        for batch, sequence in SIZES:
            feeds = make_feeds(batch, sequence)
            (found,), (expected,) = rewritten.run(None, feeds), original.run(None, feeds)
            equal = found.shape == expected.shape and found.tobytes() == expected.tobytes()
            print(f"batch {batch}, sequence {sequence}: bits {'equal' if equal else 'DIFFER'}")
            all_equal &= equal
    return 0 if all_equal else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if sys.argv[1:] else download()))
