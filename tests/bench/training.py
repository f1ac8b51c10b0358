"""Times nnet-train on audio with augmentation beside PyTorch eager on ready features, in bf16.

Usage: training.py EGS_DIR "AUGMENTATION OPTIONS"      in a scratch folder, with the tools on PATH
"""

import statistics
import sys
import time

import networks
import torch
from replica import Replica, margin_loss, read_log, shell

BATCH = 32
UNTIMED_STEPS = 3
ROUNDS = 3
STEPS = {"xvector": 30, "ecapa-c512": 12, "resnet34": 6}
EGS, AUGMENTATION = sys.argv[1:]
OPTIONS = f"{AUGMENTATION} --device=cpu --precision=bf16 --batch-size={BATCH} --optimizer=sgd --log-every=1steps"


def time_ours(steps):
    # More steps than are timed, so that the loader is at work throughout.
    shell(f"rm -rf exp; nnet-train {OPTIONS} --max-steps={UNTIMED_STEPS + steps + 4} init.mdl {EGS} exp")
    log = read_log("exp")
    return steps * BATCH / (log[UNTIMED_STEPS + steps - 1]["seconds"] - log[UNTIMED_STEPS - 1]["seconds"])


def time_pytorch(peer, steps):
    optimizer = torch.optim.SGD(peer.weights.values(), 0.001, 0.9, weight_decay=1e-4, nesterov=True)
    clock = []
    for step in range(UNTIMED_STEPS + steps):
        features, labels = peer.batch(step % peer.steps)
        with torch.autocast("cpu", torch.bfloat16):
            embeddings = peer.network(features)
        margin_loss(embeddings, peer.classifier, labels).backward()
        optimizer.step()
        optimizer.zero_grad()
        clock.append(time.perf_counter())
    return steps * BATCH / (clock[-1] - clock[UNTIMED_STEPS - 1])


print(f"Chunks a second: batch {BATCH}, bf16, {torch.get_num_threads()} threads, median of {ROUNDS} alternating runs")
print(f"{'':26}{'nnet-train':>12}{'PyTorch':>10}{'ratio':>8}")
for arch, count in STEPS.items():
    shell(f"write-nnet-config --arch={arch} - | nnet-init - init.mdl")
    peers = {arch: Replica(networks.PUBLISHED[arch](), OPTIONS, 4, data=EGS)}
    if arch == "resnet34":
        tuned = peers[f"{arch}, channels last"] = Replica(networks.ResNet(), OPTIONS, 4, data=EGS)
        tuned.network.to(memory_format=torch.channels_last)
    rounds = [[time_ours(count), *(time_pytorch(peer, count) for peer in peers.values())] for _ in range(ROUNDS)]
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    for name, speed in zip(peers, theirs, strict=True):
        print(f"{name:26}{ours:12.1f}{speed:10.1f}{ours / speed:8.2f}", flush=True)
