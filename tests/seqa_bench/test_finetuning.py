import json
from pathlib import Path

import peft
import pytest
import torch
from safetensors.torch import load_file

import seqa_datasets
from medbiasx_trainer import Method
from seqa_bench.examples import examples_of
from seqa_bench.finetuning.arguments import lora_arguments
from seqa_bench.finetuning.building import lora_trainer
from seqa_bench.models import Options, load_models
from seqa_bench.predictions import predict
from seqa_bench.training import Recipe, train
from seqa_core import SeqaError
from seqa_core.example import Example
from seqa_core.images import open_image
from tests.medbiasx_trainer.test_trainer import PLAIN_STEPS, AtStep, interrupt
from tests.tiny_models import FAMILIES, save_family

EVERY_TERM = {"method": "medbiasx", "prior": "balanced", "phrasings": 2}
PACKED_FAMILIES = [name for name, family in FAMILIES.items() if family.can_pack]


@pytest.fixture(scope="module")
def corpus(demo):
    return seqa_datasets.augment(demo, count=2)


@pytest.fixture
def new(models, corpus):
    def make(model=models["chat"], data=corpus, **settings):
        return lora_trainer(model, data, lora_arguments({"output_dir": "out", "bf16": False} | settings))

    return make


def adapter_weights(trainer):
    return {name: weight for name, weight in trainer.model.named_parameters() if weight.requires_grad}


def loss_and_gradients(trainer, batch):
    torch.manual_seed(0)
    loss = trainer.compute_loss(trainer.model.train(), batch)
    return loss, torch.autograd.grad(loss, list(adapter_weights(trainer).values()))


@pytest.mark.parametrize("family", ["llava", *PACKED_FAMILIES])
def test_packed_and_plain_batches_give_the_same_loss_and_gradients(new, models, tiny_tokenizer, family):
    if family != "llava" and FAMILIES[family].needs_torchvision:
        pytest.importorskip("torchvision", reason="This family's processor needs the extra `vision`.")
    folder = models["chat"] if family == "llava" else save_family(family, tiny_tokenizer, Path(family))
    trainer = new(folder, **EVERY_TERM)
    for weight in adapter_weights(trainer).values():  # Half of a new adapter is zeros, and the other half gets none.
        weight.data.normal_(std=0.05)
    batch = next(iter(trainer.get_train_dataloader()))
    assert trainer.generative.can_pack and len(batch["image_ids"].unique()) > 2
    packed = loss_and_gradients(trainer, batch)
    trainer.generative.can_pack = False
    plain = loss_and_gradients(trainer, batch)
    torch.testing.assert_close(packed, plain, rtol=1e-3, atol=1e-4)
    assert set(trainer.method_facts()["loss terms"].split(", ")) == {"ce", "ecc", "ddc", "swap", "consistency"}
    assert all(gradient.abs().max() > 1e-3 for gradient in plain[1])


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_the_loss_is_the_librarys_own_on_the_answers_tokens_alone(models, corpus, kind):
    (model,) = load_models([models[kind]], Options(dtype="float32"))
    example = Example(examples_of(corpus.rows.head(1))[0].images, "is there <image> [SEP]")
    model.shares_images(example)
    scored = model.answer_logits(model.network, [example], ["left lesion"], model.encode)
    assert model.tokenizer.decode(scored.labels) == "left lesion [SEP]"
    if kind == "chat":
        inputs = model.dialogues.inputs([example], [model.dialogues.text(example, "left lesion")])
        labels = inputs["input_ids"].clone()
        labels[:, :-3] = -100
    else:
        inputs = model.processor(open_image(example.images[0]), model.as_text(example.question), return_tensors="pt")
        labels = model.tokenizer("left lesion", return_tensors="pt")["input_ids"]
    loss = torch.nn.functional.cross_entropy(scored.logits, scored.labels)
    torch.testing.assert_close(loss, model.network(**inputs, labels=labels).loss)


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_a_run_encodes_each_image_once(new, models, corpus, kind):
    few = seqa_datasets.Corpus(corpus.about, corpus.rows.filter(split="train").head(36))
    trainer, seen = new(models[kind], few, num_train_epochs=2), []
    network = trainer.generative.network
    tower = network.vision_model if kind == "blip" else network.model.vision_tower
    tower.register_forward_hook(lambda module, args, output: seen.append(len(output[0])))
    trainer.train()
    assert sum(seen) == few.rows["image"].n_unique()


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_lora_lowers_the_validation_loss_and_can_be_trained_further(models, corpus, kind):
    settings = {"max_steps": 15, "learning_rate": 0.01, "validation_groups": 16, "bf16": False}
    before, after = train(corpus, Path("tuned"), Recipe(model=models[kind], settings=settings)).values()
    assert after < before
    more = Recipe("medbiasx", model="tuned", settings=settings | {"max_steps": 2})
    start, _ = train(corpus, Path("more"), more).values()
    assert start == pytest.approx(after, rel=1e-4)
    short = Options(max_new_tokens=6, dtype="float32")
    tuned, base = (predict(name, corpus, groups=4, options=short)["prediction"] for name in ("more", models[kind]))
    assert not tuned.equals(base)
    assert "# LoRA with ce on demo" in Path("tuned/README.md").read_text()
    card = Path("more/README.md").read_text()
    assert "loss_ddc" in Path("more/trainer_state.json").read_text()
    assert "LoRA with medbiasx without RMLVQA" in card and "| loss terms | ce, ecc, ddc" in card


@pytest.mark.parametrize("kind", ["blip", "chat"])
def test_a_narrow_model_gets_a_high_rate_unless_one_is_given(new, models, kind):
    assert new(models[kind]).create_optimizer().param_groups[0]["lr"] == 1e-3
    assert new(models[kind], learning_rate=5e-5).create_optimizer().param_groups[0]["lr"] == 5e-5


def test_an_adapter_that_cannot_be_trained_as_asked_is_refused(new, models):
    (model,) = load_models([models["chat"]], Options())
    peft.get_peft_model(model.network, peft.LoraConfig(target_modules=["q_proj"])).save_pretrained("with-tower")
    with pytest.raises(SeqaError, match="adapts more than the language layers"):
        new("with-tower")
    new(lora_rank=4).model.save_pretrained("small")
    with pytest.raises(SeqaError, match="lora_rank would be ignored"):
        new("small", lora_rank=64)


def test_images_are_swapped_only_where_the_prior_is_expected_to_change(new, corpus):
    no_validation = seqa_datasets.Corpus(corpus.about, corpus.rows.filter(split="train"))
    assert new(data=no_validation, method="medbiasx").swapper is None
    assert new(data=no_validation, method="medbiasx", prior="balanced").swapper is not None
    assert new(data=no_validation, swap_weight=1).swapper is not None
    assert new(method="medbiasx", prior="same").swapper is None


class ReadsCosines(Method):
    fits_tokens = True

    def terms(self, outputs, targets):
        return {"mine": outputs["cosines"].mean()}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"method": name}, "cannot train a generative model") for name in ("rubi", "lpf", "gge", "rmlvqa")),
        ({"method": ReadsCosines}, "reads cosines, but a generative model has only logits"),
        ({"method": "medbiasx", "form": "literal"}, "form would be ignored"),
        ({"method": "medbiasx", "prior": "reversed"}, "no head for the prior reversed"),
        ({"prior": "balanced"}, "takes image swaps"),
        ({"ecc_weight": 2}, "the method ce does not use it"),
        ({"fusion": "ban"}, "Unknown setting for --model 'fusion'"),
    ],
    ids=str,
)
def test_what_cannot_apply_is_refused(new, settings, message):
    with pytest.raises(SeqaError, match=message):
        new(**settings).train()


@pytest.mark.parametrize("settings", [{"gradient_checkpointing": True}, {"bf16": True}], ids=str)
@pytest.mark.filterwarnings("ignore:`gradient_checkpointing` is deprecated")
def test_settings_that_save_memory_train_too(new, settings):
    trainer = new(**settings, max_steps=12, learning_rate=0.01)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before


def test_an_interrupted_run_resumes_to_the_same_adapter(new):
    settings = EVERY_TERM | {"max_steps": 5, "save_strategy": "steps", "save_steps": 2, "learning_rate": 0.01}
    whole = new(**settings, output_dir="whole")
    whole.train()
    first = new(**settings)
    first.add_callback(AtStep(3, interrupt))
    with pytest.raises(KeyboardInterrupt):
        first.train()
    second = new(**settings)
    second.train(resume_from_checkpoint=True)
    torch.testing.assert_close(adapter_weights(second), adapter_weights(whole), atol=0, rtol=0)


def test_two_processes_make_the_update_of_one_with_accumulation(models, demo, two_processes):
    settings = PLAIN_STEPS | {"bf16": False, "validation_groups": 4}
    flags = [f"--set={name}={json.dumps(value) if name == 'bf16' else value}" for name, value in settings.items()]
    two_processes(
        "-m",
        "seqa_bench.cli",
        "train",
        "demo",
        "--model",
        models["chat"],
        "--method=medbiasx",
        "--set=swap_weight=0",
        "--out=two",
        *flags,
    )
    for name, steps in (("one", 2), ("half", 1)):
        changes = settings | {"swap_weight": 0, "gradient_accumulation_steps": steps}
        train(demo, Path(name), Recipe("medbiasx", model=models["chat"], settings=changes))
    two, one, half = (load_file(f"{name}/adapter_model.safetensors") for name in ("two", "one", "half"))
    torch.testing.assert_close(two, one, atol=1e-5, rtol=0)
    assert max((half[name] - one[name]).abs().max() for name in one) > 1e-3


def test_several_gpus_in_one_process_never_mean_data_parallel():
    args = lora_arguments({"output_dir": "out"})
    args._n_gpu = 4
    assert args.n_gpu == 1 and args.train_batch_size == args.per_device_train_batch_size
