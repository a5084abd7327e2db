"""Tells which kind of vision-language model a folder or Hub repository holds."""

from seqa_bench.models.huggingface.blip import Blip
from seqa_bench.models.huggingface.chat import Chat
from seqa_bench.models.huggingface.generative import Generative
from seqa_bench.models.options import Options
from seqa_bench.models.saved import SavedModel
from seqa_core.errors import SeqaError

CONVERTED = {
    "llava_mistral": "For LLaVA-Med, use the converted chaoyinshe/llava-med-v1.5-mistral-7b-hf.",
    "llava_qwen2": "For HuatuoGPT-Vision, use FreedomIntelligence/HuatuoGPT-Vision-7B-hf or -7B-Qwen2.5VL.",
    "llava_llama": "For HuatuoGPT-Vision, use FreedomIntelligence/HuatuoGPT-Vision-34B-hf; for LLaVA, llava-hf's.",
}
"""Model types that only their authors' code opens, and the copies that `transformers` does."""


def generative_model(saved: SavedModel, options: Options) -> Generative:
    base = saved.base
    model_type = base.settings.get("model_type", "")
    # The first LLaVA checkpoints have the type of the converted ones, but name their vision tower in place of a config.
    if model_type in CONVERTED or ("mm_vision_tower" in base.settings and "vision_config" not in base.settings):
        advice = CONVERTED.get(model_type, CONVERTED["llava_mistral"])
        raise SeqaError(f"{base.source} is in the original LLaVA format, which transformers cannot load. {advice}")
    return (Blip if model_type == "blip" else Chat)(saved, options)
