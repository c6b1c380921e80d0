"""OpenAI's published Whisper weights, in CTranslate2's format. Its own converter would need PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file


def converted(folder: Path, cache: Path) -> Path:
    """Made once for each model, in place of the one before."""
    stat = (folder / "model.safetensors").stat()
    if not (target := cache / f"{stat.st_size}-{stat.st_mtime_ns}").exists():
        spec = _spec(folder)
        spec.validate()
        spec.optimize(quantization="int8")
        shutil.rmtree(cache, ignore_errors=True)
        (draft := cache / "draft").mkdir(parents=True)
        spec.save(str(draft))
        draft.rename(target)
    return target


def _spec(folder: Path) -> Any:
    config, generation, tokenizer = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    sizes = (config[f"{half}_{size}"] for half in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*sizes)
    _fill(spec, load_file(folder / "model.safetensors"))
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    names = {number: name for name, number in ids.items()}
    spec.register_vocabulary([names.get(number, f"<|{number}|>") for number in range(config["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    return spec


def _fill(spec: Any, tensors: dict[str, Any]) -> None:
    def put(part: Any, *names: str) -> None:
        """Several projections are stacked into one. Those of keys have no bias."""
        weights = [tensors[f"model.{name}.weight"] for name in names]
        biases = [
            tensors.get(f"model.{n}.bias", np.zeros(len(w), w.dtype)) for n, w in zip(names, weights, strict=True)
        ]
        keys = ("gamma", "beta") if names[0].endswith("layer_norm") else ("weight", "bias")
        for key, values in zip(keys, (weights, biases), strict=True):
            setattr(part, key, np.concatenate(values))

    def attend(part: Any, name: str, *groups: str) -> None:
        put(part.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(part.linear, (*groups, "out"), strict=True):
            put(linear, *(f"{name}.{each}_proj" for each in group.split()))

    put(spec.encoder.conv1, "encoder.conv1")
    put(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = tensors["model.decoder.embed_tokens.weight"]
    for half, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = tensors[f"model.{half}.embed_positions.weight"]
        put(stack.layer_norm, f"{half}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{half}.layers.{number}"
            attend(layer.self_attention, f"{name}.self_attn", "q k v")
            if half == "decoder":
                attend(layer.attention, f"{name}.encoder_attn", "q", "k v")
            put(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            put(layer.ffn.linear_0, f"{name}.fc1")
            put(layer.ffn.linear_1, f"{name}.fc2")
