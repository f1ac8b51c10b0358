"""Error rates, calibration and the classifier against scikit-learn, and DER against pyannote.metrics."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.database.util import load_rttm
from pyannote.metrics.diarization import DiarizationErrorRate
from scipy.optimize import brentq
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_curve
from sklearn.utils.class_weight import compute_sample_weight

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"


def run(*words):
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


class Case(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.random = np.random.default_rng(0)

    def write(self, name, lines):
        (self.dir / name).write_text("".join(f"{line}\n" for line in lines))
        return self.dir / name

    def trials(self, labels):
        return self.write("trials", (f"{int(label)} e{i} t{i}" for i, label in enumerate(labels)))

    def scores(self, name, scores):
        return self.write(name, (f"e{i} t{i} {float(score)!r}" for i, score in enumerate(scores)))


class ScikitLearn(Case):
    def test_error_rates_agree_with_and_without_ties(self):
        for count, decimals in [(30, 0), (500, 0), (500, 1), (20000, 2), (20000, 9)]:
            labels = np.arange(count) % 5 == 0
            scores = np.round(2 * self.random.normal(size=count) + 4 * labels - 2, decimals)
            ours = json.loads(
                run(
                    "compute-metrics",
                    "--json",
                    "--p-target=0.1",
                    "--c-miss=2",
                    self.trials(labels),
                    self.scores("scores", scores),
                )
            )
            accepts, hits, _ = roc_curve(labels, scores, drop_intermediate=False)
            steps = np.arange(len(hits))
            crossing = brentq(lambda at, x=steps, y=accepts + hits - 1: np.interp(at, x, y), 0, steps[-1])
            self.assertAlmostEqual(ours["eer"], 100 * np.interp(crossing, steps, accepts), 6)
            self.assertAlmostEqual(ours["min_dcf"], min(0.2 * (1 - hits) + 0.9 * accepts) / 0.2, 9)
            taken = scores >= np.log(0.9 / 0.2)
            self.assertAlmostEqual(
                ours["act_dcf"], (0.2 * (1 - taken[labels].mean()) + 0.9 * taken[~labels].mean()) / 0.2, 9
            )
            weights = compute_sample_weight("balanced", labels)
            best = IsotonicRegression().fit_transform(scores, labels.astype(float), sample_weight=weights)
            for key, chances in [("cllr", 1 / (1 + np.exp(-scores))), ("min_cllr", best)]:
                self.assertAlmostEqual(ours[key], log_loss(labels, chances, sample_weight=weights) / np.log(2), 7)

    def test_fusion_with_a_quality_agrees(self):
        labels = np.arange(5000) % 7 == 0
        seconds = self.random.uniform(1, 20, size=(5000, 2))
        scores = self.random.normal(size=(5000, 2)) * [0.1, 30] + np.outer(
            labels * np.log(seconds.min(1) + 2), [0.1, 20]
        )
        durations = self.write(
            "utt2dur",
            (f"{side}{i} {float(pair[j])!r}" for i, pair in enumerate(seconds) for j, side in enumerate("et")),
        )
        files = [
            f"--durations={durations}",
            self.trials(labels),
            self.scores("a", scores[:, 0]),
            self.scores("b", scores[:, 1]),
        ]
        run("train-calibration", *files, self.dir / "calibration")
        ours = [
            float(line.split()[2])
            for line in run("apply-calibration", self.dir / "calibration", *files, "-").splitlines()
        ]
        features = np.hstack([scores, np.sort(np.log(seconds))])
        peer = LogisticRegression(C=np.inf, class_weight="balanced", solver="newton-cholesky", tol=1e-10)
        np.testing.assert_allclose(ours, peer.fit(features, labels).decision_function(features), atol=1e-4)

    def test_the_classifier_agrees(self):
        labels = self.random.choice(4, 600, p=[0.5, 0.3, 0.15, 0.05])
        rows = self.random.normal(size=(600, 12)) + 0.6 * self.random.normal(size=(4, 12))[labels] + 3
        vectors = self.write("x.ark", (f"u{i} [ {' '.join(map(str, row))} ]" for i, row in enumerate(rows)))
        run(
            "train-classifier",
            f"ark:{vectors}",
            self.write("labels", (f"u{i} {x}" for i, x in enumerate(labels))),
            self.dir / "c",
        )
        ours = np.array(
            [line.split()[1:] for line in run("classify-vectors", self.dir / "c", f"ark:{vectors}", "-").splitlines()],
            float,
        )
        rows -= rows.mean(0)
        rows *= np.sqrt(12) / np.linalg.norm(rows, axis=1, keepdims=True)
        chances = (
            LogisticRegression(C=1 / (0.01 * 600), class_weight="balanced", tol=1e-10, max_iter=9999)
            .fit(rows, labels)
            .predict_proba(rows)
        )
        np.testing.assert_array_equal(ours[:, 0], chances.argmax(1))
        np.testing.assert_allclose(ours[:, 1], chances.max(1), atol=5e-4)


@unittest.skipUnless(SHARED.is_dir(), "needs meetings and vbx-es2005a in ../shared/data")
class Pyannote(Case):
    def spoil(self, reference):
        """The same turns, shifted, and some given to another speaker."""
        lines = []
        for name, turns in load_rttm(reference).items():
            spoilt = Annotation(uri=name)
            for number, (turn, _, speaker) in enumerate(turns.itertracks(yield_label=True)):
                start = round(max(turn.start + self.random.normal(scale=0.4), 0), 3)
                label = f"x{self.random.integers(3)}" if self.random.random() < 0.3 else speaker.lower()
                spoilt[Segment(start, start + turn.duration), number] = label
            lines += spoilt.support().to_rttm().splitlines()
        return self.write("spoilt.rttm", lines)

    def test_der_agrees_on_real_rttm(self):
        meetings, vbx = SHARED / "meetings" / "ref.rttm", SHARED / "vbx-es2005a"
        for reference, hypothesis in [(vbx / "ref.rttm", vbx / "vbx.rttm"), (meetings, self.spoil(meetings))]:
            truth, found = load_rttm(reference), load_rttm(hypothesis)
            for collar, overlaps, span in [
                (0, False, (0, 999)),
                (0.25, False, (0, 999)),
                (0.25, True, (0, 999)),
                (0.1, False, (4, 21)),
            ]:
                # Its collar is the whole width around a boundary.
                peer = DiarizationErrorRate(collar=2 * collar, skip_overlap=overlaps)
                for name, turns in truth.items():
                    peer(turns, found[name], uem=Timeline([Segment(*span)]))
                uem = self.write("uem", (f"{name} 1 {span[0]} {span[1]}" for name in truth))
                ours = json.loads(
                    run(
                        "compute-der",
                        "--json",
                        f"--collar={collar}",
                        f"--ignore-overlaps={overlaps}",
                        f"--uem={uem}",
                        reference,
                        hypothesis,
                    )
                )
                self.assertAlmostEqual(ours["der"], 100 * abs(peer), 4)
                for key, name in [("missed", "missed detection"), ("false_alarm", "false alarm")]:
                    self.assertAlmostEqual(ours[key], 100 * peer[name] / peer["total"], 4)


if __name__ == "__main__":
    unittest.main()
