"""Times the network alone beside ONNX Runtime and OpenVINO, on one core.

Usage: runtimes.py WAV_SCP [ARCHITECTURE]...
"""

import json
import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
from model_tools import read_table, shell
from onnxruntime import quantization

ROUNDS = 12


class Ours:
    def __init__(self, options, model):
        command = ["time-network", "--verbose=-1", *options.split(), model, "ark:feats.ark"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __call__(self):
        print(file=self.process.stdin, flush=True)
        return [float(word) for word in self.process.stdout.readline().split()]


def timed(run, features):
    def seconds_of(matrix):
        start = time.perf_counter()
        run(matrix)
        return time.perf_counter() - start

    return lambda: [seconds_of(matrix) for matrix in features]


def onnx_runtime(model, features):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    return timed(lambda matrix: session.run(None, {"feats": matrix}), features)


def quantized_by_onnx_runtime(features, form):
    class Reader(quantization.CalibrationDataReader):
        def __init__(self):
            self.items = ({"feats": matrix[:, :200]} for matrix in features[:4])

        def get_next(self):
            return next(self.items, None)

    quantization.quant_pre_process("model.onnx", "prepared.onnx", skip_symbolic_shape=True)
    types = {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QInt8}
    quantization.quantize_static("prepared.onnx", "int8.onnx", Reader(), form, per_channel=True, **types)
    return onnx_runtime("int8.onnx", features)


def open_vino(precision, features):
    settings = {"INFERENCE_NUM_THREADS": 1, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": precision}
    request = openvino.Core().compile_model("model.onnx", "CPU", settings).create_infer_request()
    return timed(lambda matrix: request.infer([matrix], share_inputs=True, share_outputs=True), features)


def measure_ceilings():
    return dict(zip(("fp32", "bf16", "int8"), map(float, shell("time-network").split()), strict=True))


def compare(architecture, wav_scp):
    ceilings = measure_ceilings()
    shell(f"""write-nnet-config --arch={architecture} - | nnet-init - model.mdl; nnet-export-onnx model.mdl model.onnx
              compute-features --model=model.mdl scp:{wav_scp} ark:feats.ark
              nnet-quantize --seconds=1 --min-cosine=-1 model.mdl ark:feats.ark int8.mdl""")
    features = [(matrix - matrix.mean(0))[None] for matrix in read_table(shell("copy-feats ark:feats.ark ark,t:-"))]
    seconds = sum(matrix.shape[1] for matrix in features) / 100
    giga_operations = 2e-9 * json.loads(shell("nnet-info --json model.mdl"))["multiply_adds_per_second"]

    runners = {
        ("ONNX Runtime", "fp32"): onnx_runtime("model.onnx", features),
        ("OpenVINO", "fp32"): open_vino("f32", features),
    }
    if ceilings["bf16"]:
        runners["OpenVINO", "bf16"] = open_vino("bf16", features)
    if ceilings["int8"]:
        for form in (quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator):
            runners[f"ONNX Runtime, {form.name}", "int8"] = quantized_by_onnx_runtime(features, form)
    for precision in (name for name, ceiling in ceilings.items() if ceiling):
        for name, executor in (("Timbre", "auto"), ("Timbre with oneDNN", "onednn")):
            runners[name, precision] = Ours(f"--device=cpu --executor={executor} --precision={precision}", "int8.mdl")

    # A machine's other guests only ever add time, so each utterance counts with its fastest run.
    # The first pass meets each length anew.
    passes = []
    for _ in range(1 + ROUNDS):
        passes.append({key: run() for key, run in runners.items()})
        ceilings = {name: max(ceilings[name], ceiling) for name, ceiling in measure_ceilings().items()}
    print(f"\n{architecture}, {seconds:.0f} s in {len(features)} utterances: times real time. GFLOP/s: {ceilings}")
    print(f"{'':32}{'first pass':>11}{'best':>8}{'of ceiling':>12}")
    for name, precision in sorted(runners, key=lambda key: list(ceilings).index(key[1])):
        times = np.array([one[name, precision] for one in passes])
        first, speed = seconds / times[0].sum(), seconds / times[1:].min(0).sum()
        print(
            f"{precision:6}{name:26}{first:11.1f}{speed:8.1f}{speed * giga_operations / ceilings[precision]:12.0%}",
            flush=True,
        )


def main():
    logging.disable(logging.WARNING)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__}")
    for architecture in sys.argv[2:] or ("xvector", "ecapa-c512", "resnet34"):
        compare(architecture, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
