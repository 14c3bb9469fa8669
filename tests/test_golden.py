"""Files written earlier must go on giving the same symbols, noises and pictures."""

import json
import zlib
from dataclasses import replace

import pytest
import torch
from fuzz_parser import GOLDEN
from support import clip_of, cut_out, photo, quality, save, shapes_clip, sounding_video

from vov_core.bitstream.container import pack, unpack
from vov_core.decoding import decode
from vov_core.encoding import Encoder
from vov_core.media.alpha import with_alpha
from vov_core.media.footage import Footage
from vov_core.media.reading import read_clip, read_footage
from vov_core.media.sound import unpack_sound
from vov_core.memory import Geometry, Path
from vov_core.noise import Purpose, Stream
from vov_core.path.candidates import Candidates
from vov_core.path.selection import Replay
from vov_core.trimming import trim

RECIPES = {
    "path": lambda e, blank: e.select(blank, 300, steps=12).memory,
    "vector": lambda e, blank: e.fit(blank, 600, passes=100).memory,
    "both": lambda e, blank: replace(e, keyed=False).fit_and_select(blank, 600, 100, 8).memory,
    "trimmed": lambda e, blank: trim(e.select(blank, 700, steps=12).memory, 450),
    "video": lambda e, blank: e.fit_and_select(blank, 1800, passes=200, steps=8).memory,
}


def source_of(name, folder):
    if name == "video":
        caption, frames = shapes_clip(5)
        sound = read_clip(sounding_video(folder / "a.mkv")).extras(1)
        return caption, replace(clip_of(frames), extras=lambda size: sound)
    if name == "trimmed":
        return "", Footage(Geometry(24, 24), lambda: iter([cut_out(24)])).clip()
    return "", clip_of(photo(100, 30) if name == "path" else photo(24))  # tiles and pooling


def picture_of(prior, memory):
    return torch.cat(list(with_alpha(decode(prior, memory), memory.extras.alpha, memory.geometry)))


def checksum(noise):
    """Sums that tell one noise from any other, yet allow for an FFT's rounding."""
    values = noise.flatten().double()
    weights = torch.arange(len(values)).double().square().mul(0.001).sin()
    return [(values @ w).item() / len(values) ** 0.5 for w in (weights, weights.roll(7))]


def contents_of(prior, memory):
    """What must be exact, and the checksums of the noises."""
    vector, path = memory.segments[0].layers.vector, memory.segments[0].layers.path
    shape = prior.traits.latent_shape(memory.geometry, memory.geometry.frames)
    exact = {"caption": memory.caption, "geometry": str(memory.geometry)}
    noises = [Stream(memory.seed, Purpose.START).normal(shape)]
    if vector:
        exact["symbols"] = " ".join(map(str, memoryview(vector.symbols).cast("b")))
        noises += [Stream(memory.seed, Purpose.RECALL, 2).normal(shape)]
    if path:
        exact |= {"errors": list(path.errors), "choices": path.choices.hex()}
        replay = Replay(Candidates(memory.seed, shape, torch.device("cpu")), path)
        noises += [replay(step, noises[0])[1] for step in range(replay.steps)]
    if memory.extras.sound:
        exact["samples"] = sum(frame.samples for frame in unpack_sound(memory.extras.sound))
    return {"exact": exact, "noises": [round(x, 4) for noise in noises for x in checksum(noise)]}


@pytest.mark.parametrize("name", RECIPES)
def test_a_golden_file_gives_its_symbols_noises_and_picture(request, tmp_path, name):
    prior = request.getfixturevalue("shapes" if name == "video" else "starter")
    file, picture, contents = (GOLDEN / f"{name}.{suffix}" for suffix in ("vov", "png", "json"))
    if request.config.getoption("--rewrite-golden"):
        caption, clip = source_of(name, tmp_path)
        encoder = Encoder(prior, clip)
        memory = RECIPES[name](encoder, encoder.blank(caption, seed=1))
        file.write_bytes(pack(memory))
        save(picture_of(prior, memory), picture)
        contents.write_text(json.dumps(contents_of(prior, memory)) + "\n")
    memory, expected = unpack(file.read_bytes()), json.loads(contents.read_bytes())
    assert pack(memory) == file.read_bytes()
    assert contents_of(prior, memory)["exact"] == expected["exact"]
    assert contents_of(prior, memory)["noises"] == pytest.approx(expected["noises"], abs=1e-3)
    (wanted,) = read_footage(picture).frames()
    assert quality(picture_of(prior, memory), wanted) > 40  # room for another precision


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_the_noise_of_a_full_size_wan_latent_is_the_same_everywhere(request, device):
    shape, file = (1, 16, 21, 60, 104), GOLDEN / "full_size_noise.json"
    path = Path((3, 5), Stream(1, Purpose.EDIT).words(400).astype("<u8").tobytes())
    candidates, start = Candidates(1, shape, torch.device(device)), Stream(1, Purpose.START)
    found = [zlib.crc32(candidates.order.cpu().numpy().astype("<i8").tobytes())]
    found += checksum(start.normal(shape)) + checksum(Replay(candidates, path)(1, None)[1].cpu())
    if request.config.getoption("--rewrite-golden"):
        file.write_text(json.dumps([round(x, 4) for x in found]) + "\n")
    assert found == pytest.approx(json.loads(file.read_bytes()), abs=1e-3)
