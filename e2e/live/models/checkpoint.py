"""Reads a model from Hugging Face, without torch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Weights = NDArray[np.float32]


@dataclass(frozen=True)
class Checkpoint:
    """A model's files, each downloaded on first use."""

    name: str

    def file(self, filename: str) -> Path:
        return Path(hf_hub_download(self.name, filename))

    def document(self, filename: str) -> dict[str, Any]:
        content: dict[str, Any] = json.loads(self.file(filename).read_bytes())
        return content

    def tensors(self) -> Iterator[tuple[str, Weights]]:
        """Yield the weights. The safetensors package cannot give numpy a bfloat16."""
        data = memoryview(self.file("model.safetensors").read_bytes())
        header_end = 8 + int.from_bytes(data[:8], "little")
        for name, entry in json.loads(bytes(data[8:header_end])).items():
            if name == "__metadata__" or name.endswith("position_ids"):
                continue
            start, end = entry["data_offsets"]
            raw = data[header_end + start : header_end + end]
            yield name, _decode(raw, entry["dtype"]).reshape(entry["shape"])


def in_id_order(vocabulary: dict[str, int]) -> list[str]:
    return sorted(vocabulary, key=vocabulary.__getitem__)


def _decode(raw: memoryview, dtype: str) -> Weights:
    if dtype == "F32":
        return np.frombuffer(raw, np.float32)
    if dtype == "BF16":  # the upper half of a float32
        return (np.frombuffer(raw, np.uint16).astype(np.uint32) << 16).view(np.float32)
    raise ValueError(f"cannot read weights of type {dtype}")
