"""Diarizes a list of WAV files with sherpa-onnx on one thread: RTTM on standard output, CPU seconds on standard error.

Usage: sherpa_diarization.py <segmentation.onnx> <embedder.onnx> <threshold> <wav>...
"""

import sys
import tempfile
import time
from pathlib import Path

import onnx
import sherpa_onnx
import soundfile

# What sherpa-onnx reads from a segmentation model's metadata.
METADATA = {
    "sample_rate": 16000,
    "window_size": 160000,
    "receptive_field_size": 991,
    "receptive_field_shift": 270,
    "num_speakers": 3,
    "powerset_max_classes": 2,
    "num_classes": 7,
}

segmentation, embedder, threshold, *paths = sys.argv[1:]
with tempfile.NamedTemporaryFile(suffix=".onnx") as marked:
    model = onnx.load(segmentation)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in METADATA.items()})
    onnx.save(model, marked.name)
    diarizer = sherpa_onnx.OfflineSpeakerDiarization(
        sherpa_onnx.OfflineSpeakerDiarizationConfig(
            segmentation=sherpa_onnx.OfflineSpeakerSegmentationModelConfig(
                pyannote=sherpa_onnx.OfflineSpeakerSegmentationPyannoteModelConfig(model=marked.name)
            ),
            embedding=sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=embedder),
            clustering=sherpa_onnx.FastClusteringConfig(threshold=float(threshold)),
        )
    )
start = time.process_time()
for path in paths:
    for turn in diarizer.process(soundfile.read(path, dtype="float32")[0]).sort_by_start_time():
        print(f"SPEAKER {Path(path).stem} 1 {turn.start:.3f} {turn.duration:.3f} <NA> <NA> {turn.speaker} <NA> <NA>")
print(f"{time.process_time() - start:.1f}", file=sys.stderr)
