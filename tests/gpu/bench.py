"""Times training and extraction on a device beside PyTorch eager in bf16. On a GPU, fails below 1.3 times its speed.

As on the CPU, nnet-train reads and augments audio, while PyTorch is handed ready features.

Usage: bench.py cuda|cpu DATA_DIR      in a scratch folder, with the tools on PATH and tests/pytorch on PYTHONPATH
"""

import sys
import time
from pathlib import Path

import networks
import torch
from replica import margin_loss, read_log, shell

DEVICE, DATA = sys.argv[1:]
# On a CPU this only checks the script.
BATCH, UNTIMED, STEPS = (128, 5, 25) if DEVICE == "cuda" else (2, 1, 1)
PRECISION = "bf16" if DEVICE == "cuda" else "fp32"
FRAMES, BANDS, WANTED = 200, 80, 1.3
OPTIONS = f"--device={DEVICE} --precision={PRECISION} --batch-size={BATCH}"


def train_ours(parts):
    shell(
        f"rm -rf exp; TIMBRE_GPU_PARTS={parts} nnet-train {OPTIONS} --optimizer=sgd --learning-rate=0.001 "
        "--noise=synthetic --rirs=simulated --chunks-per-utterance=1000 --log-every=1steps "
        f"--max-steps={UNTIMED + STEPS} init.mdl {DATA} exp"
    )
    log = read_log("exp")
    return STEPS * BATCH / (log[-1]["seconds"] - log[UNTIMED - 1]["seconds"])


def extract_ours(parts):
    """From stored features. The time of a short run, which is mostly the start, is taken off that of a long one."""
    seconds = []
    for batches in (UNTIMED, UNTIMED + 10 * STEPS):
        Path("feats.scp").write_text("".join(f"u{i} one.ark:2\n" for i in range(batches * BATCH)))
        start = time.perf_counter()
        shell(f"TIMBRE_GPU_PARTS={parts} nnet-extract-xvector {OPTIONS} init.mdl scp:feats.scp ark:/dev/null")
        seconds.append(time.perf_counter() - start)
    return 10 * STEPS * BATCH / (seconds[1] - seconds[0])


def speed_of(step):
    for _ in range(UNTIMED):
        step()
    start = time.perf_counter()
    for _ in range(STEPS):
        step()
    return STEPS * BATCH / (time.perf_counter() - start)


def time_pytorch(network):
    features = torch.randn(BATCH, FRAMES, BANDS)
    labels = torch.arange(BATCH, device=DEVICE) % 30

    def embed():
        with torch.autocast(DEVICE, torch.bfloat16, enabled=PRECISION == "bf16"):
            return network(features.to(DEVICE))

    classifier = torch.randn(30, embed().size(1), device=DEVICE, requires_grad=True)
    optimizer = torch.optim.SGD([*network.parameters(), classifier], 0.001, 0.9, weight_decay=1e-4, nesterov=True)

    def train():
        loss = margin_loss(embed(), classifier, labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()

    training = speed_of(train)
    network.eval()
    with torch.inference_mode():
        return training, speed_of(lambda: embed().cpu())


rows = "\n".join(" ".join(f"{value:.3f}" for value in row) for row in torch.randn(FRAMES, BANDS).tolist())
Path("one.txt").write_text(f"u [\n{rows} ]\n")
shell("copy-feats ark:one.txt ark:one.ark")
print(f"Chunks of 2 s a second on {DEVICE}: batch {BATCH}, {PRECISION}")
print(f"{'':24}{'Timbre':>10}{'own parts':>12}{'PyTorch':>10}{'best ratio':>12}")
ratios = []
for arch, build in networks.PUBLISHED.items():
    shell(f"write-nnet-config --arch={arch} - | nnet-init - init.mdl")
    for job, ours, theirs in zip(
        ("training", "extraction"), (train_ours, extract_ours), time_pytorch(build().to(DEVICE)), strict=True
    ):
        plain, own = ours(""), ours("features,pooling,loss,graphs")
        ratios.append(max(plain, own) / theirs)
        print(f"{arch:12}{job:12}{plain:10.1f}{own:12.1f}{theirs:10.1f}{ratios[-1]:12.2f}", flush=True)
if DEVICE == "cuda" and min(ratios) < WANTED:
    sys.exit(f"FAILED: not all reach {WANTED} times PyTorch's speed")
