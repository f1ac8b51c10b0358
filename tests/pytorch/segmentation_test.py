"""The imported segmentation network beside ONNX Runtime and pyannote. Run it with the tools on PATH."""

import unittest

import numpy as np
import onnxruntime
import torch
from model_tools import enter_work_dir, read_table, shell, waves
from pyannote.audio.core.task import Problem, Resolution, Specifications
from pyannote.audio.models.segmentation import PyanNet
from scipy.special import softmax

HUB_FILE = "hf:onnx-community/pyannote-segmentation-3.0/onnx/model.onnx"


def setUpModule():
    enter_work_dir()


def posteriors(model, executor="engine"):
    text = shell(f"nnet-compute --precision=fp32 --executor={executor} {model} scp:wav.scp ark,t:-")
    return [softmax(logits, axis=1) for logits in read_table(text)]


class Posteriors(unittest.TestCase):
    def compare(self, theirs, ours):
        worst = max(np.abs(a - b).max() for a, b in zip(theirs, ours, strict=True))
        print(f"largest difference: {worst:.2g}")
        self.assertLess(worst, 1e-4)

    def test_agree_with_onnx_runtime_in_both_executors_and_after_export(self):
        session = onnxruntime.InferenceSession(shell("fetch-file " + HUB_FILE).strip())
        theirs = [np.exp(session.run(None, {"input_values": samples[None, None]})[0][0]) for samples in waves()]
        for executor in ("engine", "libtorch"):
            self.compare(theirs, posteriors("segmentation-3.0", executor))
        shell("nnet-export-onnx segmentation-3.0 again.onnx")
        again = onnxruntime.InferenceSession("again.onnx")
        self.compare(theirs, [softmax(again.run(None, {"samples": x[None]})[0][0], axis=1) for x in waves()])

    def test_of_a_checkpoint_agree_with_pyannote(self):
        torch.manual_seed(0)
        network = PyanNet(lstm={"num_layers": 2, "hidden_size": 20})
        network.specifications = Specifications(
            Problem.MONO_LABEL_CLASSIFICATION, Resolution.FRAME, 10, classes=["1", "2", "3"], powerset_max_classes=2
        )
        network.build()
        with torch.no_grad():
            network.classifier.weight *= 100
            torch.save({"state_dict": network.eval().state_dict()}, "pytorch_model.bin")
            theirs = [network(torch.from_numpy(samples)[None, None])[0].exp().numpy() for samples in waves()]
        self.compare(theirs, posteriors("pytorch_model.bin"))


if __name__ == "__main__":
    unittest.main()
