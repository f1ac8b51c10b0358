"""Prints a transcript from Whisper with the speaker of each segment.

Usage: whisper meeting.mp4 --output_format json
       python label_transcript.py meeting.mp4 meeting.json
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import timbre


def speaker_of(start: float, end: float, turns: list[timbre.Turn]) -> str:
    """Returns whoever talks longest from start to end, or else whoever talks nearest to that time."""
    seconds: dict[str, float] = defaultdict(float)
    for turn in turns:
        if turn.start < end and start < turn.end:
            seconds[turn.speaker] += min(end, turn.end) - max(start, turn.start)
    if seconds:
        return max(seconds, key=seconds.__getitem__)
    return min(turns, key=lambda turn: max(turn.start - end, start - turn.end)).speaker if turns else "unknown"


if len(sys.argv) != 3:
    sys.exit(__doc__)
segments = json.loads(Path(sys.argv[2]).read_bytes())["segments"]
turns = timbre.Model().diarize(sys.argv[1], exclusive=True)
for segment in segments:
    print(f"{speaker_of(segment['start'], segment['end'], turns)}: {segment['text'].strip()}")
