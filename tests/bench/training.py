"""Times nnet-train on audio with augmentation beside three forms of PyTorch on ready features.

Usage: training.py EGS_DIR "AUGMENTATION OPTIONS" PRECISION [NETWORK]...    in a scratch folder, with the tools on PATH
"""

import copy
import importlib
import json
import statistics
import sys
import time
import types
from pathlib import Path
from unittest import mock

import networks
import torch
from replica import margin_loss, read_log, shell

BATCH = 32
FRAMES = 200
CLASSES = 375
UNTIMED_STEPS = 2
ROUNDS = 3
STEPS = {"xvector": 8, "ecapa-c512": 4, "resnet34": 2, "redimnet2-b0": 3}
EGS, AUGMENTATION, PRECISION, *CHOSEN = sys.argv[1:]
OPTIONS = f"{AUGMENTATION} --device=cpu --precision={PRECISION} --batch-size={BATCH} --optimizer=sgd --log-every=1steps"


def wespeakers_redimnet2():
    """From the environment of the import tests. Its front end is not needed, and would load much else."""
    (folder,) = Path(__file__).resolve().parents[2].glob("tools/models/lib/python3.??/site-packages/wespeaker")
    sys.modules["wespeaker"] = types.ModuleType("wespeaker")
    sys.modules["wespeaker"].__path__ = [str(folder)]
    sys.modules["wespeaker.frontend.tfmel"] = mock.Mock()
    arguments = {"feat_dim": 72, "embed_dim": 192, "pooling_func": "ASTP"}
    network = importlib.import_module("wespeaker.models.redimnet2").ReDimNet2B0(**arguments)
    data = {"frontend": "tfmel", "tfmel_args": {"n_mels": 72, "norm_signal": True, "eps": 1e-8}, "cmvn": False}
    Path("peer").mkdir(exist_ok=True)
    Path("peer/config.yaml").write_text(
        json.dumps({"model": "ReDimNet2B0", "model_args": arguments, "dataset_args": data})
    )
    torch.save(network.state_dict(), "peer/avg_model.pt")
    shell("nnet-import peer init.mdl")
    return network, torch.randn(BATCH, 72, FRAMES)


def make_network(arch):
    """Leaves the same network in init.mdl."""
    shell("rm -f init.mdl")
    if arch == "redimnet2-b0":
        return wespeakers_redimnet2()
    shell(f"write-nnet-config --arch={arch} - | nnet-init - init.mdl")
    return networks.PUBLISHED[arch](), torch.randn(BATCH, FRAMES, 80)


def forms_of(network):
    forms = {"eager": network}
    if any(weight.dim() == 4 for weight in network.parameters()):
        forms["channels last"] = copy.deepcopy(network).to(memory_format=torch.channels_last)
    # Inductor chooses the layout of each convolution itself.
    forms["torch.compile"] = torch.compile(copy.deepcopy(list(forms.values())[-1]), dynamic=False)
    return forms


def time_ours(steps):
    # More steps than are timed, so that the loader is at work throughout.
    shell(f"rm -rf exp; nnet-train {OPTIONS} --max-steps={UNTIMED_STEPS + steps + 2} init.mdl {EGS} exp")
    log = read_log("exp")
    return steps * BATCH / (log[UNTIMED_STEPS + steps - 1]["seconds"] - log[UNTIMED_STEPS - 1]["seconds"])


def time_pytorch(network, features, dim, steps, untimed):
    classifier = torch.randn(CLASSES, dim, requires_grad=True)
    optimizer = torch.optim.SGD([*network.parameters(), classifier], 0.001, 0.9, weight_decay=1e-4, nesterov=True)
    clock = [time.perf_counter()]
    for _ in range(untimed + steps):
        with torch.autocast("cpu", torch.bfloat16, enabled=PRECISION == "bf16"):
            embeddings = network(features)
        margin_loss(embeddings, classifier, torch.randint(CLASSES, [BATCH])).backward()
        optimizer.step()
        optimizer.zero_grad()
        clock.append(time.perf_counter())
    return steps * BATCH / (clock[-1] - clock[untimed])


print(
    f"Chunks a second: batch {BATCH}, {PRECISION}, {torch.get_num_threads()} threads, median of {ROUNDS} runs in turns"
)
print(f"{'':32}{'nnet-train':>12}{'PyTorch':>10}{'ratio':>8}")
for arch in CHOSEN or STEPS:
    peer, batch = make_network(arch)
    with torch.no_grad():
        job = (batch, peer(batch[:2]).size(1), STEPS[arch])
    peers = forms_of(peer)
    rounds = [
        [
            time_ours(STEPS[arch]),
            *(time_pytorch(form, *job, UNTIMED_STEPS if turn == 0 else 0) for form in peers.values()),
        ]
        for turn in range(ROUNDS)
    ]
    ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
    for name, speed in zip(peers, theirs, strict=True):
        print(f"{f'{arch}, {name}':32}{ours:12.1f}{speed:10.1f}{ours / speed:8.2f}", flush=True)
