"""Writes a Llama or a BERT model as GGUF, for llama.cpp."""

from pathlib import Path

import gguf
import numpy as np

from checkpoint import Checkpoint, Weights, in_id_order


def write_llama(model: Checkpoint, path: Path) -> None:
    config = model.document("config.json")
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
    writer = _begin(model, path, "llama")
    writer.add_head_count_kv(kv_heads)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)

    tokens = in_id_order(model.document("vocab.json"))
    _add_tokens(writer, model, tokens)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    merges = model.file("merges.txt").read_text("utf-8").splitlines()
    writer.add_token_merges(merges[1:])  # the first line is a version
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(model.document("tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in model.tensors():
        if "q_proj" in name:
            weights = _interleave_rotary_halves(weights, heads)
        elif "k_proj" in name:
            weights = _interleave_rotary_halves(weights, kv_heads)
        stored = weights.astype(np.float16) if weights.ndim > 1 else weights
        writer.add_tensor(_rename(names, name), stored)
    _finish(writer)


def write_bert(model: Checkpoint, path: Path) -> None:
    config = model.document("config.json")
    writer = _begin(model, path, "bert")
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)

    vocabulary = model.document("tokenizer.json")["model"]["vocab"]
    _add_tokens(writer, model, [_mark_word_start(t) for t in in_id_order(vocabulary)])
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_bos_token_id(vocabulary["[CLS]"])
    writer.add_sep_token_id(vocabulary["[SEP]"])
    writer.add_unk_token_id(vocabulary["[UNK]"])
    writer.add_pad_token_id(vocabulary["[PAD]"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weights in model.tensors():
        if not name.startswith("pooler."):  # mean pooling does not use it
            writer.add_tensor(_rename(names, name), weights)
    _finish(writer)


def _begin(model: Checkpoint, path: Path, architecture: str) -> gguf.GGUFWriter:
    config = model.document("config.json")
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_name(model.name)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    return writer


def _add_tokens(writer: gguf.GGUFWriter, model: Checkpoint, tokens: list[str]) -> None:
    added = model.document("tokenizer.json")["added_tokens"]
    kinds = [gguf.TokenType.NORMAL] * len(tokens)
    for token in added:
        if token["special"]:
            kinds[token["id"]] = gguf.TokenType.CONTROL
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)


def _mark_word_start(token: str) -> str:
    """WordPiece marks the pieces that continue a word; llama.cpp marks the others."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else "\u2581" + token


def _interleave_rotary_halves(weights: Weights, heads: int) -> Weights:
    """Transformers rotates a head's two halves, and llama.cpp its adjacent pairs."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _rename(names: gguf.TensorNameMap, name: str) -> str:
    renamed = names.get_name(name, try_suffixes=(".weight", ".bias"))
    if renamed is None:
        raise ValueError(f"GGUF has no name for the tensor {name}")
    return renamed


def _finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
