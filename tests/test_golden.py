"""Files written earlier must go on decoding to the same pictures."""

import pytest
import torch
from support import ROOT, clip_of, photo, pixels, quality, save, shapes_clip

from vov_core.bitstream.container import pack, unpack
from vov_core.decoding import decode
from vov_core.encoding import Encoder

GOLDEN = ROOT / "tests" / "golden"
RECIPES = {
    "path": ("starter", lambda e, blank: e.select(blank, 300, steps=12)),
    "vector": ("starter", lambda e, blank: e.fit(blank, 600, passes=200)),
    "both": ("starter", lambda e, blank: e.fit_and_select(blank, 600, passes=100, steps=8)),
    "video": ("shapes", lambda e, blank: e.fit_and_select(blank, 600, passes=200, steps=8)),
}


def rewrite(name, prior):
    # The path's picture is wide enough for tiles and pooling.
    still = ("", photo(100, 30) if name == "path" else photo(24))
    caption, frames = shapes_clip(5) if name == "video" else still
    seen = []
    encoder = Encoder(prior, clip_of(frames), on_frame=seen.append)
    memory = RECIPES[name][1](encoder, encoder.blank(caption, seed=1)).memory
    (GOLDEN / f"{name}.vov").write_bytes(pack(memory))
    save(torch.cat(seen), GOLDEN / f"{name}.png")


@pytest.mark.parametrize("name", RECIPES)
def test_a_golden_file_decodes_to_its_picture(request, name):
    prior = request.getfixturevalue(RECIPES[name][0])
    if request.config.getoption("--rewrite-golden"):
        rewrite(name, prior)
    data = (GOLDEN / f"{name}.vov").read_bytes()
    assert pack(unpack(data)) == data
    frames = torch.cat(list(decode(prior, unpack(data))))
    assert quality(frames, pixels(GOLDEN / f"{name}.png")) > 40  # room for another precision
