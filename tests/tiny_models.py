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
    tiny_tokenizer.save_pretrained(root / "words")
    words = tf.AutoTokenizer.from_pretrained(root / "words", extra_special_tokens={"image_token": "<image>"})
    words.model_input_names = ["input_ids", "attention_mask"]
    words.backend_tokenizer.post_processor = None
    text = SIZES | {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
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
