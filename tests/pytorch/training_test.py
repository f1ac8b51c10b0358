"""nnet-train beside PyTorch, from the same weights and batches. Run it with the tools on PATH."""

import math
import os
import shutil
import tempfile
import unittest
from fnmatch import fnmatch
from unittest import mock

import networks
import torch
from replica import Replica, margin_loss, read_log, shell
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import optim
from torch.nn.functional import cross_entropy, ctc_loss, linear, logsigmoid, normalize, one_hot
from torch.optim import lr_scheduler

# The threads are fixed because their number changes the rounding. That can switch a ReLU whose input is almost 0, and
# the two runs then drift apart.
PLAIN = (
    "--device=cpu --precision=fp32 --num-threads=2 --batch-size=8 --chunk-frames=40 --log-every=1steps --keep-last=0 "
    "--decay=constant --warmup-fraction=0 --margin-start-fraction=0 --margin-end-fraction=0 --dither=1 "
)
SGD = "--optimizer=sgd --learning-rate=0.002 --weight-decay=0 --momentum=0 "
STEPS = 7


def setUpModule():
    work = tempfile.mkdtemp()
    unittest.addModuleCleanup(shutil.rmtree, work)
    os.chdir(work)
    shell("""
        make-stand-in-corpus corpus; make-data-dir corpus/voxceleb2/dev/wav all
        subset-data-dir --num-speakers=8 --per-speaker=4 --rest=rest all data
        subset-data-dir --num-speakers=4 --per-speaker=3 rest valid
        awk 'NR % 5 { print $1, NR % 3 }' data/utt2spk >data/utt2lang
        awk '{ print $1, NR % 2 }' data/spk2utt >data/spk2gender
        awk '{ print $1, (NR % 2 ? "Hello there" : "all good") }' data/utt2spk >data/text
        write-nnet-config --arch=resnet34 --set=channels=4 --set=blocks=1,1 --set=num-mel-bins=16 \
          --set=embedding-dim=12 - | nnet-init - init.mdl""")


def train(options, steps=STEPS, model="init.mdl"):
    shell(f"rm -rf exp; nnet-train {PLAIN} {options} --max-steps={steps} {model} data exp")
    return read_log("exp")


def replica(options, steps=STEPS):
    return Replica(networks.ResNet(4, (1, 1), 16, 12), PLAIN + options, steps)


class Comparison(unittest.TestCase):
    def expect_same_weights(self, tensors):
        """The difference must be small beside the way that each tensor has come."""
        start, ours = load_file("dump/start.mdl"), load_file("exp/final.mdl")
        self.assertEqual(set(ours), set(tensors))
        for name, tensor in tensors.items():
            self.assertLessEqual((ours[name] - tensor).norm(), 0.01 * (tensor - start[name]).norm(), name)

    def compare(self, options, optimizer=None, loss=None, before=None, after=None):
        """`loss` gives what is logged, or that and what is minimised."""
        log = train(options)
        peer = replica(options)
        updater = optimizer(peer.weights) if optimizer else optim.SGD(peer.weights.values(), 0.002)
        for step in range(STEPS):
            losses = loss(peer, step) if loss else peer.loss(step)
            logged, total = losses if isinstance(losses, tuple) else (losses, losses)
            total.backward()
            norm = torch.nn.utils.get_total_norm([w.grad for w in peer.weights.values() if w.grad is not None])
            self.assertAlmostEqual(log[step]["loss"] / logged.item(), 1, delta=1e-3, msg=f"step {step}")
            self.assertAlmostEqual(log[step]["gradient_norm"] / norm.item(), 1, delta=1e-2, msg=f"step {step}")
            with torch.no_grad():
                if before:
                    before(peer)
                updater.step()
                updater.zero_grad()
                result = after(peer, step + 1) if after else None
        self.expect_same_weights(result or peer.tensors())


class Optimisers(Comparison):
    def test_each_kind(self):
        for options, kind, settings in (
            ("sgd", optim.SGD, {"momentum": 0.9, "nesterov": True}),
            ("sgd --nesterov=false", optim.SGD, {"momentum": 0.9}),
            ("adam --beta1=0.8", optim.Adam, {"betas": (0.8, 0.999)}),
            ("adamw --beta2=0.9 --epsilon=1e-4", optim.AdamW, {"betas": (0.9, 0.9), "eps": 1e-4}),
            ("rmsprop", optim.RMSprop, {}),
            ("rmsprop --momentum=0.5 --rho=0.9", optim.RMSprop, {"momentum": 0.5, "alpha": 0.9}),
            ("adadelta", optim.Adadelta, {}),
        ):
            rate = 0.5 if kind is optim.Adadelta else 0.0005
            with self.subTest(options):
                self.compare(
                    f"--learning-rate={rate} --weight-decay=0.5 --optimizer={options}",
                    lambda weights, k=kind, r=rate, s=settings: k(weights.values(), r, weight_decay=0.5, **s),
                )

    def test_rate_and_decay_by_pattern(self):
        def grouped(weights):
            return optim.SGD(
                {"params": w, "lr": 0.01 if "classifier" in n else 0.002, "weight_decay": 0 if ".bias" in n else 2}
                for n, w in weights.items()
            )

        self.compare(SGD + "--weight-decay=2 '--weight-decay-by=*.bias=0' --learning-rate-by=classifier=5", grouped)

    def test_lookahead(self):
        slow = {}

        def pull(peer, updates):
            for name, weight in peer.weights.items():
                slow.setdefault(name, load_file("dump/start.mdl")[name])
                if updates % 3 == 0:
                    slow[name] += 0.4 * (weight - slow[name])
                    weight.copy_(slow[name])

        options = "--optimizer=adam --lookahead-steps=3 --lookahead-alpha=0.4"
        self.compare(options, lambda weights: optim.Adam(weights.values()), after=pull)

    def test_average_of_weights(self):
        average = {}

        def update(peer, updates):
            decay = min(0.35, (1 + updates) / (10 + updates))
            for name, tensor in peer.tensors().items():
                average[name] = decay * average.get(name, load_file("dump/start.mdl")[name]) + (1 - decay) * tensor
            return average

        self.compare(SGD + "--ema-decay=0.35", after=update)

    def test_muon(self):
        class Both:
            """PyTorch's Muon takes only matrices, so it gets flat views of the hidden layers' weights."""

            def __init__(self, weights):
                self.hidden = [
                    w for n, w in weights.items() if "classifier" not in n and min(len(w), w[0].numel()) >= 8
                ]
                self.flat = [weight.detach().flatten(1) for weight in self.hidden]
                self.muon = optim.Muon(self.flat, 0.0005, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
                others = [weight for weight in weights.values() if all(weight is not some for some in self.hidden)]
                self.adamw = optim.AdamW(others, 0.0005, weight_decay=0.5)

            def step(self):
                for flat, weight in zip(self.flat, self.hidden, strict=True):
                    flat.grad, weight.grad = weight.grad.flatten(1), None
                self.muon.step()
                self.adamw.step()

            def zero_grad(self):
                self.adamw.zero_grad()

        # It orthogonalises in bf16, and we in fp32.
        with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
            self.compare("--optimizer=muon --learning-rate=0.0005 --weight-decay=0.5", Both)

    def test_frozen_statistics_with_a_pull_and_interpolation_towards_the_start(self):
        def frozen(peer, step):
            peer.network.eval()
            return peer.loss(step)

        def towards_start(peer, updates):
            start = load_file("dump/start.mdl")
            for name, weight in peer.network.named_parameters():
                weight.lerp_(start[name], 0.002 * 100)
            return {n: t if "classifier" in n else t.lerp(start[n], 0.3) for n, t in peer.tensors().items()}

        options = SGD + "--freeze-statistics --pull-to-start=100 --start-share=0.3"
        self.compare(options, loss=frozen, after=towards_start)

    def test_clipping_by_norm(self):
        self.compare(
            SGD + "--clip-norm=5", before=lambda peer: torch.nn.utils.clip_grad_norm_(peer.weights.values(), 5)
        )

    def test_adaptive_clipping(self):
        def clip(peer):
            for weight in peer.network.parameters():
                units = zip(weight, weight.grad, strict=True) if weight.dim() > 1 else [(weight, weight.grad)]
                for unit, gradient in units:
                    gradient.mul_(min(1, 0.5 * max(unit.norm(), 1e-3) / gradient.norm()))

        self.compare(SGD + "--clip-adaptive=0.5", before=clip)

    def test_accumulation(self):
        def in_parts(peer, step):
            features, labels = peer.batch(step)
            return margin_loss(
                torch.cat([peer.network(part) for part in features.split([2, 3, 3])]), peer.classifier, labels
            )

        # Statistics of two chunks magnify rounding: at the usual rate, PyTorch's fp32 leaves its own fp64 by 0.6%.
        options = SGD + "--accumulate=3 --learning-rate=0.0005"
        self.compare(options, lambda weights: optim.SGD(weights.values(), 0.0005), in_parts)

    def test_freezing(self):
        def frozen(peer, step):
            peer.network.layer1.eval().requires_grad_(False)
            return peer.loss(step)

        self.compare(SGD + "--freeze=layer1", loss=frozen)


class Losses(Comparison):
    def test_softmax_with_smoothing(self):
        def loss(peer, step):
            features, labels = peer.batch(step)
            return cross_entropy(linear(peer.network(features), peer.classifier), labels, label_smoothing=0.2)

        self.compare(SGD + "--loss=softmax --label-smoothing=0.2", loss=loss)

    def test_margins(self):
        for options, settings in (
            ("--loss=am --margin=0.3", {"angular": False, "margin": 0.3}),
            ("--margin=1.45", {"margin": 1.45}),
            ("--sub-centers=3 --label-smoothing=0.1", {"smoothing": 0.1}),
            ("--inter-top-k=3 --inter-margin=0.1", {"top_k": 3, "inter": 0.1}),
            ("--loss=am --sub-centers=2 --inter-top-k=5", {"angular": False, "top_k": 5, "inter": 0.06}),
        ):
            with self.subTest(options):
                self.compare(SGD + options, loss=lambda peer, step, s=settings: peer.loss(step, **s))

    def test_sphereface2(self):
        """Wen et al. 2022, equation 6, with WeSpeaker's constants."""

        def loss(peer, step):
            features, labels = peer.batch(step)
            cosines = linear(normalize(peer.network(features)), normalize(peer.classifier))
            signs = 2 * one_hot(labels, len(peer.classifier)) - 1
            logits = 32 * (2 * ((cosines + 1) / 2) ** 3 - 1 - 0.2 * signs) + peer.weights["classifier.bias.weight"]
            return (-(0.5 + 0.2 * signs) * logsigmoid(signs * logits)).sum(1).mean()

        self.compare(SGD + "--loss=sphereface2", loss=loss)

    def test_sampled_classes(self):
        options = SGD + "--sampled-classes=12"
        peer = replica(options)
        earlier = peer.classifier.detach().clone()
        optimizer = optim.SGD(peer.weights.values(), 0.002)
        for step in range(3):
            log = train(options + " --label-smoothing=0.1", step + 1)
            now = load_file("exp/final.mdl")["classifier.weight"]
            sampled = (now != earlier).any(1).nonzero().flatten().tolist()
            earlier = now.clone()
            self.assertEqual(len(sampled), 12)
            features, labels = peer.batch(step)
            places = torch.tensor([sampled.index(label) for label in labels])
            loss = margin_loss(peer.network(features), peer.classifier[sampled], places, smoothing=0.1)
            self.assertAlmostEqual(log[step]["loss"] / loss.item(), 1, delta=1e-3)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        self.expect_same_weights(peer.tensors())

    def test_heads_and_ctc(self):
        def loss(peer, step):
            def head(name, x):
                weight = peer.weights[f"classifier.{name}.weight"]
                return linear(x, weight[:, :-1], weight[:, -1])

            features, labels = peer.batch(step)
            frames = peer.network.frames(features)
            embeddings = peer.network.seg_1(networks.statistics(frames))
            reversing = embeddings.clone()
            reversing.register_hook(torch.neg)
            lang = cross_entropy(head("lang", embeddings), peer.numbers(step, "lang"), ignore_index=-1, reduction="sum")
            gender = cross_entropy(head("gender", reversing), peer.numbers(step, "gender"))
            texts = [peer.numbers(step, f"text{row}") for row in range(8)]
            lengths = (peer.numbers(step, "whole_frames") + 1) // 2
            self.assertEqual({len(text) for text in texts} - {len("hello there"), len("all good")}, set())
            scores = head("ctc", frames.flatten(1, 2).permute(2, 0, 1)).log_softmax(2)
            ctc = ctc_loss(scores, torch.cat(texts), lengths, torch.tensor([len(text) for text in texts]))
            speaker = margin_loss(embeddings, peer.classifier, labels)
            return speaker, speaker + 3 * lang / 8 + 5 * gender + 0.5 * ctc

        self.compare(SGD + "--heads=lang=3 --adversarial-heads=gender=5 --ctc-weight=0.5 --chunk-frames=500", loss=loss)


class Schedules(unittest.TestCase):
    """Runs of 7 epochs and 28 steps, from the rate 0.01 to 0.001."""

    def compare(self, options, make, observe=lambda _: ()):
        log = train(f"--num-epochs=7 --learning-rate=0.01 --final-learning-rate=0.001 {options}", 28)
        optimizer = optim.SGD([torch.zeros(1)], 0.01)
        schedule = make(optimizer)
        self.assertEqual(len(log), 28)
        for row in log:
            self.assertAlmostEqual(row["learning_rate"] / optimizer.param_groups[0]["lr"], 1, delta=1e-5, msg=row)
            optimizer.step()
            schedule.step(*observe(row))
        return log

    def test_constant_after_warm_up(self):
        self.compare("--warmup-fraction=0.25", lambda o: lr_scheduler.LinearLR(o, 1 / 7, 1, 6))

    def test_exponential(self):
        self.compare("--decay=exponential", lambda o: lr_scheduler.ExponentialLR(o, 0.1 ** (1 / 28)))

    def test_cosine(self):
        self.compare("--decay=cosine", lambda o: lr_scheduler.CosineAnnealingLR(o, 28, 0.001))
        self.compare(
            "--decay=cosine --cycles=3 --cycle-growth=2",
            lambda o: lr_scheduler.CosineAnnealingWarmRestarts(o, 4, 2, 0.001),
        )

    def test_inverse_square_root(self):
        def vaswani(step):
            return math.sqrt(7) * min((step + 1) ** -0.5, (step + 1) * 7**-1.5)

        self.compare("--decay=inverse-sqrt --warmup-fraction=0.25", lambda o: lr_scheduler.LambdaLR(o, vaswani))

    def test_piecewise(self):
        def factor(step):
            return max((1 + min(step, 7) / 7) * 0.01 ** (max(step - 14, 0) / 14), 0.1)

        self.compare(
            "--decay=piecewise --rate-segments=0:0.25:+0.01,0.5:1:x0.01", lambda o: lr_scheduler.LambdaLR(o, factor)
        )

    def test_plateau(self):
        log = self.compare(
            "--decay=plateau --plateau-patience=1 --plateau-factor=0.7 --valid-data=valid --valid-every=1steps",
            lambda o: lr_scheduler.ReduceLROnPlateau(o, factor=0.7, patience=1, threshold=0, min_lr=0.001),
            lambda row: (row["valid_loss"],),
        )
        self.assertLess(log[-1]["learning_rate"], 0.005)


def damp_residual_branches(path):
    """A fresh ResNet34 is chaotic: within 20 steps, PyTorch's own losses in fp32 and in fp64 are some percent apart."""
    with safe_open(path, "pt") as file:
        metadata = {key: value for key, value in file.metadata().items() if key != "checksum"}
    tensors = load_file(path)
    save_file({n: t * (0.1 if fnmatch(n, "layer?.*.bn2.weight") else 1) for n, t in tensors.items()}, path, metadata)


class Networks(unittest.TestCase):
    def compare(self, arch, rate, frames=64, steps=20):
        shell(f"rm -f big.mdl; write-nnet-config --arch={arch} - | nnet-init - big.mdl")
        damp_residual_branches("big.mdl")
        options = f"--optimizer=sgd --learning-rate={rate} --batch-size=16 --chunk-frames={frames}"
        log = train(options, steps, "big.mdl")
        peer = Replica(networks.PUBLISHED[arch](), PLAIN + options, steps, "big.mdl")
        optimizer = optim.SGD(peer.weights.values(), rate, 0.9, weight_decay=1e-4, nesterov=True)
        untrained = peer.loss(steps - 1).item()
        differences = []
        for step in range(steps):
            loss = peer.loss(step)
            differences.append(abs(log[step]["loss"] / loss.item() - 1))
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        print(f"{arch}: the last batch's loss went from {untrained:.3f} to {loss:.3f}, within {max(differences):.1e}")
        self.assertLess(max(differences), 1e-3)
        self.assertLess(log[-1]["loss"], 0.97 * untrained, "the steps are too small to show a wrong gradient")

    def test_resnet34(self):
        self.compare("resnet34", 2e-4)

    def test_xvector(self):
        self.compare("xvector", 8e-6, frames=200)

    def test_ecapa(self):
        self.compare("ecapa-c512", 1e-5)


if __name__ == "__main__":
    unittest.main()
