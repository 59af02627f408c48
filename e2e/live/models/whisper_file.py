"""Writes a Whisper model in whisper.cpp's own format, which is older than GGUF."""

import struct
from pathlib import Path

import numpy as np

from checkpoint import Checkpoint, Weights, in_id_order

_MAGIC = 0x67676D6C
_HALF_PRECISION = 1
_HEADER = (
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
)
# From the names in Transformers to OpenAI's, applied in order.
_RENAMES = (
    ("model.", ""),
    ("layers.", "blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
)


def write_whisper(model: Checkpoint, path: Path) -> None:
    config = model.document("config.json")
    mel_filters = model.document("preprocessor_config.json")["mel_filters"]
    filters = np.array(mel_filters, np.float32)
    tokens = in_id_order(model.document("vocab.json"))
    byte_of = _byte_alphabet()
    with path.open("wb") as out:
        out.write(_ints(_MAGIC, *(config[key] for key in _HEADER), _HALF_PRECISION))
        out.write(_ints(*filters.shape) + filters.tobytes())
        out.write(_ints(len(tokens)))
        for token in tokens:
            out.write(_ints(len(token)) + bytes(byte_of[letter] for letter in token))
        for name, weights in model.tensors():
            out.write(_tensor(name, weights))


def _tensor(name: str, weights: Weights) -> bytes:
    for old, new in _RENAMES:
        name = name.replace(old, new)
    half = weights.ndim > 1 and not name.endswith("positional_embedding")
    if ".conv" in name and name.endswith(".bias"):
        weights = weights.reshape(-1, 1)
    header = _ints(weights.ndim, len(name), half, *reversed(weights.shape))
    data = weights.astype(np.float16 if half else np.float32).tobytes()
    return header + name.encode() + data


def _byte_alphabet() -> dict[str, int]:
    """GPT-2's vocabulary spells each unprintable byte as a letter from U+0100 on."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(0x100) if byte not in printable]
    moved = {chr(0x100 + i): byte for i, byte in enumerate(others)}
    return {chr(byte): byte for byte in printable} | moved


def _ints(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)
