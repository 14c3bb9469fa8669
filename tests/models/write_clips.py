"""Writes four unseen clips of "a red circle moving left", for `vov bench` on the test model.

PYTHONPATH=.:tests python tests/models/write_clips.py FOLDER
"""

import sys
from itertools import count, islice
from pathlib import Path

from support import shapes_clip, write_lossless

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    clips = map(shapes_clip, count(200))  # no recipe was tuned on these
    matching = (frames for caption, frames in clips if caption == "a red circle moving left")
    for number, frames in enumerate(islice(matching, 4)):
        write_lossless(frames, folder / f"{number}.mkv")
