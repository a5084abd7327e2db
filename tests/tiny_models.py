from collections.abc import Callable
from typing import NamedTuple

import torch
import transformers as tf

SIZES = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "initializer_range": 0.3,
}
VISION = SIZES | {"image_size": 32, "patch_size": 8}
TEMPLATE = (
    "{% for m in messages %}{{ m.role }} : {% for c in m.content %}{{ c.text if c.type == 'text' else '<image>' }} "
    "{% endfor %}[SEP] {% endfor %}{% if add_generation_prompt %}assistant : {% endif %}"
)


def save_models(tiny_tokenizer, root):
    """Folders of tiny random models, by kind."""
    words, text = _words(tiny_tokenizer, root / "words", image_token="<image>")
    square = {"size": {"height": 32, "width": 32}}
    torch.manual_seed(0)
    blip = tf.BlipConfig(
        vision_config=VISION, text_config=text | {"encoder_hidden_size": 32, "sep_token_id": 3}, initializer_range=0.3
    )
    llava = tf.LlavaConfig(
        vision_config=tf.CLIPVisionConfig(**VISION),
        text_config=tf.LlamaConfig(**text),
        image_token_index=words.image_token_id,
    )
    clip = tf.CLIPImageProcessorPil(**square, do_center_crop=False)
    chat = tf.LlavaProcessor(clip, words, 8, "default", TEMPLATE, num_additional_image_tokens=1)
    parts = {
        "blip": (
            tf.BlipForQuestionAnswering(blip),
            tf.BlipProcessor(tf.BlipImageProcessorPil(**square), tiny_tokenizer),
        ),
        "chat": (tf.LlavaForConditionalGeneration(llava), chat),
    }
    for kind, pair in parts.items():
        for part in pair:
            part.save_pretrained(root / kind)
    return {kind: str(root / kind) for kind in parts}


class Family(NamedTuple):
    make: Callable
    needs_torchvision: bool
    can_pack: bool = True


def _words(tiny_tokenizer, folder, **special):
    tiny_tokenizer.save_pretrained(folder)
    inputs = ["input_ids", "attention_mask"]
    words = tf.AutoTokenizer.from_pretrained(folder, extra_special_tokens=special, model_input_names=inputs)
    words.backend_tokenizer.post_processor = None
    return words, SIZES | {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}


def _qwen(config_class, processor_class, video_class, vision, **text_settings):
    def make(tiny_tokenizer, folder):
        names = ("image_token", "video_token", "vision_start_token", "vision_end_token")
        tokens = ("<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>")
        words, text = _words(tiny_tokenizer, folder, **dict(zip(names, tokens, strict=True)))
        rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3], "partial_rotary_factor": 1.0}
        config = getattr(tf, config_class)(
            text_config=text | {"num_key_value_heads": 1, "head_dim": 16, "rope_parameters": rope} | text_settings,
            vision_config={"depth": 2, "hidden_size": 32, "num_heads": 2, "out_hidden_size": 32, "patch_size": 8}
            | vision,
            **{f"{name}_id": getattr(words, f"{name}_id") for name in names},
        )
        images = tf.Qwen2VLImageProcessor(patch_size=8, min_pixels=32**2, max_pixels=48**2)
        template = TEMPLATE.replace("<image>", "<|vision_start|><|image_pad|><|vision_end|>")
        return config, getattr(tf, processor_class)(images, words, getattr(tf, video_class)(), chat_template=template)

    return make


def _gemma(tiny_tokenizer, folder):
    words, text = _words(tiny_tokenizer, folder, image_token="<soft>", boi_token="<image>", eoi_token="</image>")
    layers = {"sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
    config = tf.Gemma3Config(
        text_config=text | layers | {"num_key_value_heads": 1, "head_dim": 16},
        vision_config=VISION,
        mm_tokens_per_image=4,
        **{f"{name}_token_index": getattr(words, f"{name}_token_id") for name in ("image", "boi", "eoi")},
    )
    images = tf.Gemma3ImageProcessorPil(size={"height": 32, "width": 32})
    return config, tf.Gemma3Processor(images, words, chat_template=TEMPLATE, image_seq_length=4)


def _internvl(tiny_tokenizer, folder):
    special = {"start_image_token": "<img>", "end_image_token": "</img>", "video_token": "<video>"}
    words, text = _words(tiny_tokenizer, folder, context_image_token="<image>", **special)
    config = tf.InternVLConfig(
        text_config=text | {"model_type": "qwen2", "num_key_value_heads": 1},
        vision_config=VISION,
        image_token_id=words.context_image_token_id,
        image_seq_length=4,
    )
    images = tf.GotOcr2ImageProcessor(size={"height": 32, "width": 32}, max_patches=2)
    return config, tf.InternVLProcessor(images, words, tf.InternVLVideoProcessor(), 4, chat_template=TEMPLATE)


QWEN3_VISION = {"intermediate_size": 32, "num_position_embeddings": 16}
FAMILIES = {
    "gemma-3": Family(_gemma, needs_torchvision=False),
    "internvl": Family(_internvl, needs_torchvision=True),
    "qwen2.5-vl": Family(
        _qwen(
            "Qwen2_5_VLConfig",
            "Qwen2_5_VLProcessor",
            "Qwen2VLVideoProcessor",
            {"intermediate_size": 32, "window_size": 32, "fullatt_block_indexes": [1]},
        ),
        needs_torchvision=True,
    ),
    "qwen3-vl": Family(
        _qwen(
            "Qwen3VLConfig",
            "Qwen3VLProcessor",
            "Qwen3VLVideoProcessor",
            QWEN3_VISION | {"deepstack_visual_indexes": [0]},
        ),
        needs_torchvision=True,
    ),
    "qwen3.5": Family(
        _qwen(
            "Qwen3_5Config",
            "Qwen3VLProcessor",
            "Qwen3VLVideoProcessor",
            QWEN3_VISION,
            layer_types=["linear_attention", "full_attention"],
            linear_num_key_heads=2,
            linear_num_value_heads=2,
            linear_key_head_dim=8,
            linear_value_head_dim=8,
        ),
        needs_torchvision=True,
        can_pack=False,
    ),
}


def save_family(name, tiny_tokenizer, folder):
    """A folder with a tiny random model of one of today's families."""
    config, processor = FAMILIES[name].make(tiny_tokenizer, folder)
    torch.manual_seed(0)
    model = tf.AutoModelForImageTextToText.from_config(config)
    for parameter in model.parameters():  # Some families start with layers of zeros, which would hide the image.
        parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
