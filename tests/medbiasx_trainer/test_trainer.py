import json
import shutil
import socket
from pathlib import Path

import datasets
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import ResNetConfig, ResNetModel, ViTImageProcessorPil, pipeline

import seqa_datasets
from medbiasx_trainer import AnswerHeads, MedBiasXArguments, MedBiasXTrainer
from medbiasx_trainer.assembly import ModelArguments, new_model
from medbiasx_trainer.features import image_features
from medbiasx_trainer.prediction import answer_rows
from medbiasx_trainer.sampling import GroupSampler
from medbiasx_trainer.training import build_trainer, save_trained
from seqa_core.cache import file_digest

SCRIPT = Path(__file__).parents[2] / "scripts" / "train.py"
BY_ROW = {"ddc_weight": 0, "contrastive_weight": 0, "margin_noise": 0, "optim": "sgd", "warmup_steps": 0}
BY_ROW |= {"learning_rate": 0.05, "max_grad_norm": 0, "max_steps": 2}
NO_DROPOUT = {"dropout": 0, "word_dropout": 0}


def trained(corpus, model_args, **args):
    trainer = build_trainer(corpus, MedBiasXArguments("out", **args), model_args)
    trainer.train()
    return trainer


def test_the_saved_folder_answers_on_its_own_as_the_trained_model_did(demo, tiny_backbone):
    shutil.copytree(tiny_backbone, "backbone")
    trainer = trained(demo, ModelArguments("backbone"), num_train_epochs=2, eval_strategy="epoch")
    rows = demo.split("test").head(12)
    expected = answer_rows(trainer.model, trainer.processing_class, rows, demo.image_digests)
    save_trained(trainer, Path("model"), {})
    shutil.rmtree("backbone")

    ask = pipeline("medical-vqa", model="model")
    replies = ask(image=rows["image"].to_list(), question=rows["question"].to_list())
    assert [reply[0]["answer"] for reply in replies] == expected
    assert ask(image=Image.open(rows["image"][0]), question=rows["question"][0], top_k=2) == replies[0][:2]
    assert ask.model.heads.rule == trainer.model.heads.rule != 0
    assert {path.suffix for path in Path("model").iterdir()} == {".json", ".safetensors"}

    log, evaluation = trainer.state.log_history[:2]
    terms = [log[f"loss_{name}"] for name in ("ce", "margin", "contrastive", "ecc", "ddc")]
    assert sum(value for name, value in log.items() if name.startswith("loss_")) == pytest.approx(log["loss"], rel=1e-3)
    assert min(terms) >= 0 < evaluation["eval_accuracy"]


@pytest.mark.parametrize("method", ["medbiasx", "ce"])
def test_two_processes_and_accumulation_make_the_update_of_one_whole_batch(demo, tiny_backbone, python, method):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = BY_ROW | NO_DROPOUT | {"backbone": tiny_backbone, "per_device_train_batch_size": 8, "method": method}
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"]
    flags = [f"--{name}={value}" for name, value in options.items()]
    python(*launch, SCRIPT, "--output_dir=two", "--use_cpu", *flags, GLOO_SOCKET_IFNAME="lo")
    assert json.loads(Path("two/seqa.json").read_text())["processes"] == 2

    def weights(**args):
        model_args = ModelArguments(tiny_backbone, **NO_DROPOUT)
        return trained(demo, model_args, method=method, **BY_ROW | args).model.state_dict()

    whole = weights(per_device_train_batch_size=16)
    accumulated = weights(per_device_train_batch_size=8, gradient_accumulation_steps=2)
    half = weights(per_device_train_batch_size=8)
    two = load_file("two/model.safetensors")
    names = [name for name in whole if not name.startswith("image_encoder")]
    for other in (two, accumulated):
        torch.testing.assert_close({n: other[n] for n in names}, {n: whole[n] for n in names}, atol=1e-5, rtol=0)
    assert max((half[name] - whole[name]).abs().max() for name in names) > 1e-3


def test_a_convolutional_backbone_can_be_fine_tuned(demo):
    before = ResNetModel(ResNetConfig(embedding_size=4, hidden_sizes=[4, 8], depths=[1, 1]))
    before.save_pretrained("resnet")
    ViTImageProcessorPil().save_pretrained("resnet")
    model = trained(demo, ModelArguments("resnet", freeze_backbone=False, image_size=64), max_steps=3).model
    assert not torch.equal(next(model.image_encoder.parameters()), next(before.parameters()))


class OwnNetwork(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.heads = torch.nn.Linear(2, 16), AnswerHeads(16, 2)

    def forward(self, x):
        return self.heads(self.body(x), self.body(torch.ones_like(x)))


@pytest.mark.parametrize("container", [list, datasets.Dataset.from_list])
def test_any_network_with_the_heads_learns(container):
    torch.manual_seed(0)
    rows = container([{"x": [1.0 - i % 2, float(i % 2)], "labels": i % 2} for i in range(64)])
    model = OwnNetwork()
    MedBiasXTrainer(model, MedBiasXArguments("out", learning_rate=0.02), train_dataset=rows).train()
    assert model.eval()(torch.eye(2)).scores.argmax(-1).tolist() == [0, 1]


def test_an_epoch_draws_each_group_once_and_epochs_reach_every_phrasing():
    groups = torch.tensor([5, 7, 5, 9, 7, 5])
    sampler, seen = GroupSampler(groups, seed=0), set()
    for epoch in range(20):
        sampler.set_epoch(epoch)
        assert sorted(groups[list(sampler)].tolist()) == [5, 7, 9]
        seen.update(sampler)
    assert seen == set(range(6))


def test_features_are_cached_by_content_and_weights(slake_files, tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("SEQA_CACHE", str(tmp_path / "cache"))
    rows = seqa_datasets.read("slake", slake_files).rows
    model, processor = new_model(rows, ModelArguments(tiny_backbone))
    calls = []
    model.image_encoder.register_forward_hook(lambda *_: calls.append(1))

    def encode(path):
        return image_features(model.image_encoder, processor, {path: file_digest(Path(path))})

    first = encode(rows["image"][0])
    assert torch.equal(encode(shutil.copy(rows["image"][0], "copy.jpg")), first) and len(calls) == 1
    (cached,) = (tmp_path / "cache").rglob("*.safetensors")
    cached.write_bytes(cached.read_bytes()[:-8] + bytes(8))
    assert torch.equal(encode("copy.jpg"), first) and len(calls) == 2
    model.image_encoder.backbone.layernorm.bias += 1
    assert not torch.equal(encode("copy.jpg"), first)
