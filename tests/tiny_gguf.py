"""A tiny random vision-language model in llama.cpp's format: a Llama, and a projector in the style of Gemma 3."""

import string

import gguf
import numpy as np

WIDTH = 32
HEADS = 2
IMAGE_SIDE = 64
PATCH_SIDE = 8
POOLING = 2
IMAGE_TOKENS = (IMAGE_SIDE // PATCH_SIDE // POOLING) ** 2
CONTROL_TOKENS = ["<unk>", "<s>", "</s>"]
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
CHARACTER_TOKENS = ["▁", *string.ascii_letters, *string.digits, *string.punctuation]
"""Each character is one token. The first stands for a space."""
TOKENS = [*CONTROL_TOKENS, *BYTE_TOKENS, *CHARACTER_TOKENS]


def save_language_model(path):
    """The model replies with random letters, and never ends a reply of its own accord."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(32768)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_types(
        [gguf.TokenType.CONTROL] * len(CONTROL_TOKENS)
        + [gguf.TokenType.BYTE] * len(BYTE_TOKENS)
        + [gguf.TokenType.NORMAL] * len(CHARACTER_TOKENS)
    )

    random = np.random.default_rng(0)
    output = random.normal(size=(len(TOKENS), WIDTH))
    output[[token not in set(string.ascii_letters) for token in TOKENS]] = 0  # Some letter always scores higher.
    tensors = {"token_embd.weight": random.normal(size=(len(TOKENS), WIDTH)), "output.weight": output}
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        tensors[f"{name}.weight"] = np.ones(WIDTH)
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        tensors[f"blk.0.{name}.weight"] = _random_layer(random)
    _save(writer, tensors)


def save_projector(path):
    """The projector turns any image into `IMAGE_TOKENS` tokens."""
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.GEMMA3)
    writer.add_vision_image_size(IMAGE_SIDE)
    writer.add_vision_patch_size(PATCH_SIDE)
    writer.add_vision_projector_scale_factor(POOLING)
    writer.add_vision_embedding_length(WIDTH)
    writer.add_vision_feed_forward_length(WIDTH)
    writer.add_vision_projection_dim(WIDTH)
    writer.add_vision_block_count(1)
    writer.add_vision_head_count(HEADS)
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)

    random = np.random.default_rng(0)
    tensors = {
        "v.patch_embd.weight": random.normal(size=(WIDTH, 3, PATCH_SIDE, PATCH_SIDE)),
        "v.position_embd.weight": random.normal(size=((IMAGE_SIDE // PATCH_SIDE) ** 2, WIDTH)),
        "mm.input_projection.weight": _random_layer(random),
    }
    for name in ("v.blk.0.ln1", "v.blk.0.ln2", "mm.soft_emb_norm"):
        tensors[f"{name}.weight"] = np.ones(WIDTH)
    for name in ("attn_q", "attn_k", "attn_v", "attn_out", "ffn_up", "ffn_down"):
        tensors[f"v.blk.0.{name}.weight"] = _random_layer(random)
    _save(writer, tensors)


def _random_layer(random):
    return random.normal(scale=0.3, size=(WIDTH, WIDTH))


def _save(writer, tensors):
    for name, values in tensors.items():
        writer.add_tensor(name, values.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
