"""The `medical-vqa` pipeline."""

from typing import Any

from transformers import AutoModel, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from medbiasx_trainer.classifier.heads import AnswerOutput
from seqa_core.errors import SeqaError


class MedicalVqaPipeline(Pipeline):
    """Answers a question about an image, as `[{"answer": ..., "score": ...}, ...]` with the best first.

    Example:
        `pipeline("medical-vqa", model="runs/model")(image="scan.png", question="Is there a lesion?", top_k=2)`
    """

    _load_processor = True
    _load_image_processor = _load_video_processor = _load_feature_extractor = _load_tokenizer = False

    def __call__(self, image: Any, question: str | list[str] | None = None, **kwargs: Any) -> Any:
        """Take an image and a question, a list of either or both, or a list of `{"image", "question"}` dicts."""
        if question is None:
            return super().__call__(image, **kwargs)
        if isinstance(question, str) and not isinstance(image, list):
            return super().__call__({"image": image, "question": question}, **kwargs)
        images = image if isinstance(image, list) else [image] * len(question)
        questions = [question] * len(images) if isinstance(question, str) else question
        if len(images) != len(questions):
            raise SeqaError(f"There are {len(images)} images but {len(questions)} questions.")
        return super().__call__([{"image": i, "question": q} for i, q in zip(images, questions, strict=True)], **kwargs)

    def _sanitize_parameters(self, top_k: int | None = None) -> tuple[dict, dict, dict]:
        return {}, {}, {} if top_k is None else {"top_k": top_k}

    def preprocess(self, inputs: dict[str, Any]) -> Any:
        if not isinstance(inputs, dict):
            raise SeqaError("Give a question with the image: pipe(image=..., question=...).")
        return self.processor(inputs["image"], inputs["question"])

    def _forward(self, inputs: Any) -> AnswerOutput:
        return self.model(**inputs)

    def postprocess(self, outputs: AnswerOutput, top_k: int = 5) -> list[dict[str, Any]]:
        scores = outputs["scores"][0]
        best = scores.topk(min(top_k, len(scores))).indices.tolist()
        return [{"answer": self.model.config.id2label[index], "score": scores[index].item()} for index in best]


PIPELINE_REGISTRY.register_pipeline("medical-vqa", MedicalVqaPipeline, pt_model=AutoModel, type="multimodal")
