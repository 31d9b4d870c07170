"""Export a pretrained ResNet-18 with each residual addition as AddCustom, and compare with PyTorch.

    pip install ".[torch]" huggingface_hub safetensors
    python examples/resnet.py [model.safetensors]

Without a path it downloads timm/resnet18.a1_in1k (47 MB) from Hugging Face.
"""

import sys
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

import ge_plugin
import ge_plugin.torch

BATCH_SIZES = [1, 4]
TOLERANCE = 1e-4


class Block(nn.Module):
    """A residual block with an ordinary `+`. Its attributes are named as in the checkpoint."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        branch = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return (branch + self.downsample(x)).relu()


class ResNet18(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.pool = nn.MaxPool2d(3, 2, padding=1)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))
        self.layer4 = nn.Sequential(Block(256, 512), Block(512, 512))
        self.fc = nn.Linear(512, 1000)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = self.pool(self.bn1(self.conv1(images)).relu())
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(x.mean((2, 3)))


def download() -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")


def make_images(batch: int) -> torch.Tensor:
    """Smooth random patches of colour, which vary the predictions more than noise does."""
    patches = torch.randn(batch, 3, 8, 8, generator=torch.Generator().manual_seed(batch))
    return nn.functional.interpolate(patches, size=224, mode="bicubic")


def compare(network: nn.Module, session: ge_plugin.InferenceSession, batch: int) -> bool:
    images = make_images(batch)
    found = torch.from_numpy(session.run(None, {"images": images.numpy()})[0])
    with torch.no_grad():
        expected = network(images)
    difference = (found - expected).abs().max().item()
    same = torch.equal(found.topk(5).indices, expected.topk(5).indices)
    print(f"batch {batch}: logits within {difference:.1e}, top-5 {'equal' if same else 'DIFFER'}")
    return same and difference <= TOLERANCE


def main(checkpoint: str, dynamo: bool = True) -> int:
    network = ResNet18().eval()
    network.load_state_dict(load_file(checkpoint))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "resnet18.onnx")
        ge_plugin.torch.export(
            network,
            (make_images(2),),
            path,
            dynamic_shapes={"images": {0: "batch"}},
            replace_adds=True,
            dynamo=dynamo,
        )
        report = ge_plugin.check(path, input_shapes={"images": (1, 3, 224, 224)})
        print(f"{len(report.nodes)} AddCustom nodes, check {'passed' if report.ok else 'FAILED'}")
        with ge_plugin.InferenceSession(path) as session:
            matches = [compare(network, session, batch) for batch in BATCH_SIZES]
    return 0 if report.ok and all(matches) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if sys.argv[1:] else download()))
