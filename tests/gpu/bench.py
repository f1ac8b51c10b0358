"""Times training and extraction on a device beside PyTorch eager in bf16, and says which of our own parts pay.

nnet-train reads and augments audio, while PyTorch is handed ready features. It takes many more steps than its loader
holds ready, so a loader that is too slow shows. A missed target is printed, and is no failure.

Usage: bench.py cuda|cpu EGS_DIR      in a scratch folder, with the tools on PATH and tests/pytorch on PYTHONPATH
"""

import os
import statistics
import sys
import time
from pathlib import Path

import networks
import torch
from replica import margin_loss, read_log, shell

DEVICE, DATA = sys.argv[1:]
# The loader holds four batches for each of its threads. On a CPU this only checks the script.
PREFETCHED = 4 * len(os.sched_getaffinity(0))
BATCH, UNTIMED, STEPS = (128, 2 * PREFETCHED, 100) if DEVICE == "cuda" else (2, 1, 1)
PRECISION = "bf16" if DEVICE == "cuda" else "fp32"
FRAMES, BANDS, WANTED = 200, 80, 1.5
OPTIONS = f"--device={DEVICE} --precision={PRECISION} --batch-size={BATCH}"
PARTS = ("features", "pooling", "loss", "graphs")


def train_ours(parts):
    """Chunks a second, and the share of the time that was spent waiting for data."""
    shell(
        f"rm -rf exp; TIMBRE_GPU_PARTS={parts} nnet-train {OPTIONS} --optimizer=sgd --learning-rate=0.001 "
        f"--noise=synthetic --rirs=simulated --dither=1 --chunks-per-utterance=10000 "
        f"--log-every={min(UNTIMED, 4)}steps --max-steps={UNTIMED + STEPS + PREFETCHED} init.mdl {DATA} exp"
    )
    rows = [row for row in read_log("exp") if UNTIMED <= row["step"] <= UNTIMED + STEPS]
    waiting = statistics.mean(row["data_wait"] for row in rows[1:])
    return STEPS * BATCH / (rows[-1]["seconds"] - rows[0]["seconds"]), waiting


def extract_ours(parts):
    """From stored features. The time of a short run, which is mostly the start, is taken off that of a long one."""
    seconds = []
    for batches in (5, 5 + 5 * STEPS):
        Path("feats.scp").write_text("".join(f"u{i} one.ark:2\n" for i in range(batches * BATCH)))
        start = time.perf_counter()
        shell(f"TIMBRE_GPU_PARTS={parts} nnet-extract-xvector {OPTIONS} init.mdl scp:feats.scp ark:/dev/null")
        seconds.append(time.perf_counter() - start)
    return 5 * STEPS * BATCH / (seconds[1] - seconds[0])


def speed_of(step):
    for _ in range(min(UNTIMED, 10)):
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


def report(arch, job, parts, ours, theirs, remark=""):
    verdict = "met" if ours >= WANTED * theirs else "missed"
    print(f"{arch:12}{job:12}{parts or 'none':30}{ours:10.1f}{theirs:10.1f}{ours / theirs:7.2f}  {verdict:8}{remark}")


rows = "\n".join(" ".join(f"{value:.3f}" for value in row) for row in torch.randn(FRAMES, BANDS).tolist())
Path("one.txt").write_text(f"u [\n{rows} ]\n")
shell("copy-feats ark:one.txt ark:one.ark")
print(f"Chunks of 2 s a second on {DEVICE}: batch {BATCH}, {PRECISION}. The target is {WANTED} times PyTorch")
print(f"{'':24}{'own parts':30}{'Timbre':>10}{'PyTorch':>10}{'ratio':>7}")
# The recipe's network comes first, and alone is timed with each part, in case the time runs out.
for arch in ("resnet34", "ecapa-c512", "xvector"):
    shell(f"write-nnet-config --arch={arch} - | nnet-init - init.mdl")
    training, extraction = time_pytorch(networks.PUBLISHED[arch]().to(DEVICE))
    for parts in ("", *(PARTS if arch == "resnet34" else ()), ",".join(PARTS)):
        try:
            speed, waiting = train_ours(parts)
            report(arch, "training", parts, speed, training, f"{waiting:.0%} waiting for data")
        except RuntimeError as error:
            if not parts:
                raise
            print(f"{arch:12}{'training':12}{parts:30}FAILED: {str(error).splitlines()[-1]}")
    report(arch, "extraction", "", extract_ours(""), extraction)
