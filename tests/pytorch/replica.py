"""Runs nnet-train, and sets up the same weights and batches in PyTorch."""

import csv
import math
import subprocess
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn.functional import cross_entropy, normalize, one_hot


def shell(command):
    result = subprocess.run(["bash", "-eo", "pipefail", "-c", command], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(f"{command}\n{result.stderr}")
    return result.stdout


def read_log(exp):
    with Path(exp, "log/train.csv").open() as file:
        return [{name: float(text or "nan") for name, text in row.items()} for row in csv.DictReader(file)]


def margin_loss(embeddings, classifier, labels, margin=0.2, *, angular=True, top_k=0, inter=0.0, smoothing=0.0):
    """Deng et al. 2019 and 2020, Wang et al. 2018, and Zhao et al. 2021, with the scale 32."""
    centres = normalize(classifier.view(len(classifier), -1, embeddings.size(1)), dim=2)
    cosines = torch.einsum("bd,ckd->bck", normalize(embeddings.to(centres.dtype)), centres).amax(2)
    own = one_hot(labels, len(classifier)).bool()
    nearest = torch.zeros_like(own).scatter(1, cosines.masked_fill(own, -2).topk(top_k).indices, True)
    shifts = margin * own - inter * nearest
    if angular:
        angles = cosines.acos() + shifts
        cosines = torch.where(angles < math.pi, angles.cos(), cosines - 1 + math.cos(margin))
    else:
        cosines = cosines - shifts
    return cross_entropy(32 * cosines, labels, label_smoothing=smoothing)


class Replica:
    """`weights` are the trained tensors by our names, and `batch(step)` is what our trainer got."""

    def __init__(self, network, options, steps, model="init.mdl", data="data"):
        shell(f"rm -rf dump; dump-batches --max-steps={steps} {options} {model} {data} dump")
        self.steps = steps
        self.network = network
        self.batches = load_file("dump/batches")
        start = load_file("dump/start.mdl")
        heads = {name: start.pop(name).requires_grad_() for name in list(start) if name.startswith("classifier.")}
        network.load_state_dict(start)
        self.weights = dict(network.named_parameters()) | heads
        self.classifier = heads["classifier.weight"]

    def batch(self, step):
        return self.batches[f"{step}/features"], self.numbers(step, "labels")

    def numbers(self, step, name):
        return self.batches[f"{step}/{name}"].long()

    def loss(self, step, **options):
        features, labels = self.batch(step)
        return margin_loss(self.network(features), self.classifier, labels, **options)

    def tensors(self):
        buffers = {name: tensor for name, tensor in self.network.named_buffers() if tensor.is_floating_point()}
        return self.weights | buffers
