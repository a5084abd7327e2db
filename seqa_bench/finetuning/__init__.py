"""Fine-tunes a Hugging Face vision-language model with LoRA, by the same objectives as our classifier."""
