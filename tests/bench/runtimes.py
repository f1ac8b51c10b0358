"""Times the network alone beside ONNX Runtime and OpenVINO, on one core.

Usage: runtimes.py WAV_SCP [NETWORK]...      in a scratch folder, with the tools on PATH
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

NETWORKS = ("xvector", "ecapa-c512", "resnet34", "campplus", "redimnet2-b2", "segmentation-3.0", "wav2vec2")
PRECISIONS = ("fp32", "bf16", "int8")
SECONDS_FOR_A_NETWORK = float(os.environ.get("BENCH_SECONDS", "120"))
LEAST_PASSES = 3


class Ours:
    def __init__(self, options, model):
        command = ["time-network", "--verbose=-1", "--device=cpu", *options.split(), model, "ark:feats.ark"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __call__(self):
        print(file=self.process.stdin, flush=True)
        return [float(word) for word in self.process.stdout.readline().split()]


def timed(run, inputs):
    def seconds_of(matrix):
        start = time.perf_counter()
        run(matrix)
        return time.perf_counter() - start

    return lambda: [seconds_of(matrix) for matrix in inputs]


def onnx_runtime(model, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    name = session.get_inputs()[0].name
    return timed(lambda matrix: session.run(None, {name: matrix}), inputs)


def open_vino(model, precision, inputs):
    settings = {"INFERENCE_NUM_THREADS": 1, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": precision}
    request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
    return timed(lambda matrix: request.infer([matrix], share_inputs=True, share_outputs=True), inputs)


def quantized(form, name, example, **options):
    """ONNX Runtime's static quantisation of prepared.onnx. OpenVINO runs its QDQ form in int8 too."""

    class Reader(quantization.CalibrationDataReader):
        items = iter([{name: example}])

        def get_next(self):
            return next(self.items, None)

    path = f"{form.name}{len(options)}.onnx"
    types = {"activation_type": quantization.QuantType.QUInt8, "weight_type": quantization.QuantType.QInt8}
    quantization.quantize_static("prepared.onnx", path, Reader(), form, per_channel=True, **types, **options)
    return path


def int8_peers(name, inputs):
    quantization.quant_pre_process("model.onnx", "prepared.onnx", skip_symbolic_shape=True)
    example = inputs[0][:, : inputs[0].shape[1] // 3]
    qdq = quantization.QuantFormat.QDQ
    products = quantized(qdq, name, example, op_types_to_quantize=["Conv", "MatMul", "Gemm"])
    return {
        ("ONNX Runtime", "int8"): onnx_runtime(quantized(qdq, name, example), inputs),
        ("ONNX Runtime, products only", "int8"): onnx_runtime(products, inputs),
        ("OpenVINO", "int8"): open_vino(products, "f32", inputs),
    }


def measure_ceilings():
    return dict(zip(PRECISIONS, map(float, shell("time-network").split()), strict=True))


def make_runners(network, wav_scp, ceilings):
    """The segmentation network has its published weights, and no int8. The others have random weights."""
    embeds = network != "segmentation-3.0"
    shell("rm -f model.mdl int8.mdl")
    shell(
        f"write-nnet-config --arch={network} - | nnet-init - model.mdl"
        if embeds
        else f"nnet-import {network} model.mdl"
    )
    shell(f"nnet-export-onnx model.mdl model.onnx; compute-features --model=model.mdl scp:{wav_scp} ark:feats.ark")
    port = onnxruntime.InferenceSession("model.onnx").get_inputs()[0]
    features = [matrix - matrix.mean(0) for matrix in read_table(shell("copy-feats ark:feats.ark ark,t:-"))]
    is_waveform = features[0].shape[1] == 1
    shape = (1, *[1] * (len(port.shape) - 2), -1)
    inputs = [matrix.reshape(shape) if is_waveform else matrix[None] for matrix in features]

    runners = {
        ("Timbre", "fp32"): Ours("--precision=fp32", "model.mdl"),
        ("ONNX Runtime", "fp32"): onnx_runtime("model.onnx", inputs),
        ("OpenVINO", "fp32"): open_vino("model.onnx", "f32", inputs),
    }
    if embeds and ceilings["bf16"]:
        runners["Timbre", "bf16"] = Ours("--precision=bf16", "model.mdl")
        runners["OpenVINO", "bf16"] = open_vino("model.onnx", "bf16", inputs)
    if embeds and ceilings["int8"]:
        shell("nnet-quantize --seconds=1 --min-cosine=-1 model.mdl ark:feats.ark int8.mdl")
        runners["Timbre", "int8"] = Ours("--precision=int8", "int8.mdl")
        runners |= int8_peers(port.name, inputs)
    return runners, sum(map(len, features)) / (16000 if is_waveform else 100)


def compare(network, wav_scp):
    ceilings = measure_ceilings()
    runners, seconds = make_runners(network, wav_scp, ceilings)
    giga_operations = 2e-9 * json.loads(shell("nnet-info --json model.mdl"))["multiply_adds_per_second"]

    # A machine's other guests only ever add time, so each utterance counts with its fastest run.
    passes = []
    deadline = time.monotonic() + SECONDS_FOR_A_NETWORK
    while len(passes) < LEAST_PASSES or time.monotonic() < deadline:
        passes.append({key: run() for key, run in runners.items()})
    speeds = {key: seconds / np.array([one[key] for one in passes]).min(0).sum() for key in runners}

    print(f"\n{network}, {seconds:.0f} s of audio, {len(passes)} passes. Ceilings in GFLOP/s: {ceilings}")
    print(f"{'':36}{'x real time':>12}{'of ceiling':>12}{'Timbre is':>11}")
    for name, precision in sorted(speeds, key=lambda key: PRECISIONS.index(key[1])):
        speed = speeds[name, precision]
        share, ratio = speed * giga_operations / ceilings[precision], speeds["Timbre", precision] / speed
        print(f"{precision:6}{name:30}{speed:12.1f}{share:12.0%}{ratio:10.2f}x", flush=True)


def main():
    logging.disable(logging.WARNING)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__}")
    for network in sys.argv[2:] or NETWORKS:
        compare(network, Path(sys.argv[1]))


if __name__ == "__main__":
    main()
