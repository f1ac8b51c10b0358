"""The default model, from a stand-in for its hub: the README, the examples, and the package against the tools."""

import hashlib
import http.server
import json
import os
import re
import runpy
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kaldiio
import numpy as np
from numpy.testing import assert_allclose
from sandbox import ROOT, Sandbox, shell

import timbre

SPEECH = ROOT.parent / "shared/data/librispeech"
WEIGHTS = Path(sys.prefix) / "default.pt"
# As ModelScope's own client asks for a file.
ADDRESS = (
    "/api/v1/models/iic/speech_campplus_sv_zh_en_16k-common_advanced/repo"
    "?Revision=v1.0.0&FilePath=campplus_cn_en_common.pt"
)


class Hub(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = {ADDRESS: WEIGHTS.read_bytes(), f"/damaged{ADDRESS}": b"other bytes"}.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def turns_of(rttm):
    return [(float(f[3]), float(f[3]) + float(f[4]), f[7]) for f in map(str.split, rttm.splitlines())]


@unittest.skipUnless(SPEECH.is_dir(), "needs LibriSpeech in ../shared/data")
class DefaultModel(Sandbox):
    """a.m4a and b.m4a are of one speaker, and c.m4a of another. In meeting.mp4, those two talk in turn."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        hub = cls.enterClassContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub))
        threading.Thread(target=hub.serve_forever).start()
        cls.addClassCleanup(hub.shutdown)
        os.environ.update(
            MODELSCOPE_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_ASSETS_CACHE=str(Path.cwd() / "cache"),
            SPEECH=str(SPEECH),
        )
        shell("""one=("$SPEECH"/known/1688/*); two=("$SPEECH"/known/1998/*)
                 convert() { ffmpeg -v error -t 6 -i "$1" "$2"; }
                 convert "${one[0]}" a.m4a; convert "${one[1]}" b.m4a
                 convert "${two[0]}" c.m4a; convert "${two[1]}" d.m4a
                 ffmpeg -v error -i a.m4a -i c.m4a -i b.m4a -filter_complex concat=n=3:v=0:a=1 meeting.mp4
                 mkdir -p recordings/{one,two}; cp b.m4a recordings/one; cp d.m4a recordings/two""")
        cls.model = timbre.Model()

    def assert_same_turns(self, turns, rttm):
        wanted = turns_of(rttm)
        self.assertEqual([turn.speaker for turn in turns], [turn[2] for turn in wanted])
        assert_allclose([(turn.start, turn.end) for turn in turns], [turn[:2] for turn in wanted], atol=2e-3)

    def test_the_served_file_is_the_makers(self):
        self.assertEqual(
            hashlib.sha256(WEIGHTS.read_bytes()).hexdigest(),
            "92f29b94e6948786a26778c9e302525d185bb08c8b9f5252ed98776902840199",
        )

    def test_the_pages_print_what_they_show(self):
        def without_decimals(text):
            return re.sub(r"\d+\.\d+", "N", text).strip()

        Path("meeting.srt").write_text(
            "1\n00:00:01,000 --> 00:00:04,000\nShall we begin?\n\n2\n00:00:07,000 --> 00:00:11,000\nYes, go ahead.\n"
        )
        for page in ["README.md", "docs/verification.md", "docs/diarization.md"]:
            shell("rm -f staff.gallery")
            session = "".join(re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
            steps = re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]
            self.assertTrue(steps, page)
            for command, shown in (step.split("\n", 1) for step in steps):
                self.assertEqual(without_decimals(shell(command)), without_decimals(shown), f"{page}: {command}")
        shell("rm -f staff.gallery")

    def test_the_other_commands_on_diarization_run(self):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/diarization.md").read_text(), re.DOTALL)
        shell(
            """nnet-import campplus-zh-en final.mdl; echo meeting meeting.mp4 >wav.scp; diarize meeting.mp4 ref.rttm
                 arecord() { ffmpeg -v error -i meeting.mp4 -f s16le -ar 16000 -; }
                 """
            + "".join(blocks)
        )
        self.assertEqual({turn[2] for turn in turns_of(Path("found.rttm").read_text())}, {"speaker1", "speaker2"})

    def test_files_are_grouped_by_speaker(self):
        self.assertEqual(shell("cluster-speakers recordings/ -"), "one-b speaker1\ntwo-d speaker2\n")

    def test_the_readmes_program_runs(self):
        readme = (ROOT / "README.md").read_text()
        Path("readme.py").write_text(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
        self.assertRegex(shell("python readme.py"), r"(?s)True\n.*speaker1\n.*speaker2\n.*speaker1\n$")

    def test_the_manual_runs(self):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        Path("manual.py").write_text("".join(blocks))
        self.assertIn("host", shell("python manual.py"))

    def test_embeddings_and_verdicts_are_the_tools(self):
        shell("echo a a.m4a | nnet-extract-xvector campplus-zh-en scp:- ark:a.ark")
        assert_allclose(self.model.embed("a.m4a"), dict(kaldiio.load_ark("a.ark"))["a"], atol=1e-5)
        with ThreadPoolExecutor(2) as pool:
            verdicts = list(pool.map(self.model.verify, ["a.m4a"] * 2, ["b.m4a", "c.m4a"]))
        self.assertEqual([verdict.accepted for verdict in verdicts], [True, False])
        for verdict, other in zip(verdicts, ["b.m4a", "c.m4a"], strict=True):
            self.assertAlmostEqual(
                verdict.score, json.loads(shell(f"verify-speaker --json a.m4a {other}"))["score"], places=4
            )

    def test_galleries_pass_between_the_package_and_the_tools(self):
        shell("enroll-speakers --speaker=one b.m4a g")
        gallery = timbre.Gallery(self.model, "g")
        self.assertIsNone(gallery.identify("c.m4a").speaker)
        gallery.enroll("two", "d.m4a")
        gallery.save("g")
        found = gallery.identify("c.m4a")
        scores = " ".join(f"{match.speaker} {match.score:.4f}" for match in found.matches)
        self.assertEqual(shell("identify-speaker g c.m4a"), f"c.m4a two {scores}\n")
        self.assertEqual(found.speaker, "two")
        self.assertIsNone(gallery.identify("c.m4a", threshold=100).speaker)
        turns = self.model.diarize("meeting.mp4", gallery=gallery)
        self.assertEqual({turn.speaker for turn in turns}, {"one", "two"})
        self.assert_same_turns(turns, shell("diarize --gallery=g meeting.mp4 -"))

        timbre.write_table("ark:a.ark", {"a": self.model.embed("a.m4a")}, model=self.model)
        self.assertRegex(shell("identify-speaker g ark:a.ark"), "^a one ")
        gallery.remove("one")
        self.assertEqual(
            (gallery.speakers, gallery.identify_embedding(self.model.embed("a.m4a")).speaker), (["two"], None)
        )

    def test_turns_are_the_tools(self):
        self.assert_same_turns(self.model.diarize("meeting.mp4"), shell("diarize meeting.mp4 -"))
        self.assert_same_turns(
            self.model.diarize("meeting.mp4", num_speakers=3, exclusive=True),
            shell("diarize --num-speakers=3 --exclusive=true meeting.mp4 -"),
        )
        segments = [line.split()[2:] for line in shell("echo m meeting.mp4 | detect-speech scp:- -").splitlines()]
        assert_allclose(
            [(span.start, span.end) for span in self.model.detect_speech("meeting.mp4")],
            np.array(segments, float),
            atol=2e-3,
        )

    def test_live_turns_are_the_tools_however_the_audio_is_split(self):
        rttm = shell("ffmpeg -v error -i meeting.mp4 -ar 16000 -f s16le - | tee live.raw | diarize --live=true - -")
        live = timbre.LiveDiarizer(self.model, 16000)
        turns = [turn for part in np.array_split(np.fromfile("live.raw", np.int16), 7) for turn in live.accept(part)]
        self.assert_same_turns(turns + live.finish(), rttm)
        self.assertRaisesRegex(timbre.Error, "finished", live.accept, np.zeros(1))

    def test_music_gets_no_decision(self):
        self.assertRaisesRegex(
            timbre.Error,
            "too little speech",
            self.model.verify,
            "a.m4a",
            SPEECH.parent / "non-speech/music-cold-day.opus",
        )

    def test_a_failed_download_says_how_to_give_the_file(self):
        for fault, cause in (("absent", "there is no file"), ("damaged", "has the hash")):
            fresh = f"HF_ASSETS_CACHE={fault} MODELSCOPE_ENDPOINT+=/{fault}"
            self.assertRegex(
                shell(f"{fresh} verify-speaker a.m4a b.m4a", 1),
                f"{cause}(.|\n)*download https://www.modelscope.cn.*TIMBRE_MODEL",
            )
        self.assertEqual(
            shell(f"{fresh} TIMBRE_MODEL={WEIGHTS} verify-speaker a.m4a b.m4a"), shell("verify-speaker a.m4a b.m4a")
        )

    def test_the_package_needs_no_network_once_it_has_the_model(self):
        shell("HF_HOME=$PWD/none HF_HUB_OFFLINE=1 python $ROOT/examples/verify.py a.m4a b.m4a")

    def test_the_examples(self):
        self.assertEqual(shell("python $ROOT/examples/verify.py a.m4a c.m4a"), shell("verify-speaker a.m4a c.m4a"))
        shell('cp "$SPEECH"/known/2033/*0000.opus stranger.opus')
        self.assertEqual(
            shell("python $ROOT/examples/search_gallery.py recordings a.m4a c.m4a stranger.opus"),
            "a.m4a one\nc.m4a two\nstranger.opus unknown\n",
        )
        segments = [{"id": i, "seek": 0, "start": 6.0 * i, "end": 6.0 * i + 6, "text": f" Line {i}."} for i in range(3)]
        segments.append({"id": 3, "seek": 0, "start": 900.0, "end": 901.0, "text": " Silence."})
        Path("meeting.json").write_text(
            json.dumps({"text": " Line 0. Line 1. Line 2. Silence.", "segments": segments, "language": "en"})
        )
        self.assertEqual(
            shell("python $ROOT/examples/label_transcript.py meeting.mp4 meeting.json"),
            "speaker1: Line 0.\nspeaker2: Line 1.\nspeaker1: Line 2.\nspeaker1: Silence.\n",
        )

    def test_the_web_service(self):
        client = runpy.run_path(ROOT / "examples/service.py")["app"].test_client()

        def post(route, **files):
            return client.post(route, data={field: Path(name).open("rb") for field, name in files.items()})

        self.assertIs(post("/verify", a="a.m4a", b="b.m4a").json["accepted"], True)
        self.assertEqual(
            {turn["speaker"] for turn in post("/diarize", audio="meeting.mp4").json}, {"speaker1", "speaker2"}
        )
        self.assertEqual(post("/verify", a="a.m4a", b=ROOT / "LICENSE").status_code, 422)
