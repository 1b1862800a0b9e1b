"""Fetches a small Llama-style model from Hugging Face, and writes it as GGUF for llama.cpp.

Usage: fetch.py MODEL OUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gguf import MODEL_ARCH, GGUFWriter, TokenType, get_tensor_name_map
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

# GGUF's name for each size in config.json.
SIZES = {
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "block_count": "num_hidden_layers",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def fetch_json(model: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())


def tensors(path: str) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Reads safetensors of bfloat16, each of which is the upper half of a float32."""
    with open(path, "rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        halves = np.fromfile(file, dtype="<u2")
    for name, about in header.items():
        if name == "__metadata__":
            continue
        if about["dtype"] != "BF16":
            sys.exit(f"{name} is {about['dtype']}, not BF16")
        first, last = (offset // 2 for offset in about["data_offsets"])
        bits = np.left_shift(halves[first:last], 16, dtype=np.uint32)
        yield name, bits.view(np.float32).reshape(about["shape"])


def paired(rows: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """llama.cpp rotates neighbouring rows of a head, and Hugging Face its two halves."""
    within = np.arange(head_size).reshape(2, -1).T.ravel()
    return rows[np.add.outer(np.arange(0, len(rows), head_size), within).ravel()]


def add_tokenizer(writer: GGUFWriter, model: str) -> None:
    tokenizer = fetch_json(model, "tokenizer.json")
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [TokenType.NORMAL] * len(tokens)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in range(len(tokens))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    settings = fetch_json(model, "tokenizer_config.json")
    writer.add_chat_template(settings["chat_template"])


def convert(model: str, out: str) -> None:
    config = fetch_json(model, "config.json")
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = GGUFWriter(out, "llama")
    for key, source in SIZES.items():
        writer.add_uint32(f"llama.{key}", config[source])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    add_tokenizer(writer, model)

    names = get_tensor_name_map(MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(hf_hub_download(model, "model.safetensors")):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = paired(weights, head_size)
        stored = weights.astype(np.float16 if weights.ndim > 1 else np.float32)
        writer.add_tensor(f"{names[name.removesuffix('.weight')]}.weight", stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
