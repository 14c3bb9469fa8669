import numpy as np
import pytest
import torch
from PIL import Image, ImageCms
from support import photo, pixels, quality

from vov_core.errors import VovError
from vov_core.media.clips import clip_writer, read_clip
from vov_core.memory import Geometry

SOURCE = photo(24, 16)
IMAGE = Image.fromarray(SOURCE.numpy())


def read(path, **options):
    (frame,) = read_clip(path, **options).frames()
    return frame


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    IMAGE.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.png", exif=exif)
    assert torch.equal(read(tmp_path / "a.png"), SOURCE)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK"])
def test_every_mode_reads_as_rgb(tmp_path, mode):
    IMAGE.convert(mode).save(tmp_path / "a.tiff")
    assert torch.equal(read(tmp_path / "a.tiff"), pixels(IMAGE.convert(mode)))


def test_16_bit_grey_keeps_its_tones(tmp_path):
    grey = IMAGE.convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert torch.equal(read(tmp_path / "a.png"), pixels(grey))


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    IMAGE.save(tmp_path / "a.png", icc_profile=swapped)
    assert quality(read(tmp_path / "a.png"), SOURCE.flip(-1)) > 45


def test_transparency_is_dropped_only_when_asked(tmp_path):
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "a.png")
    with pytest.raises(VovError, match="--drop-alpha"):
        read(tmp_path / "a.png")
    assert read(tmp_path / "a.png", drop_alpha=True).min() == 255


@pytest.mark.parametrize("suffix", ["png", "PNG", "webp", "tiff", "bmp", "jpg", "avif"])
def test_the_extension_picks_the_format(tmp_path, suffix):
    clip_writer(tmp_path / f"a.{suffix}", Geometry(24, 16))([SOURCE])
    assert quality(read(tmp_path / f"a.{suffix}"), SOURCE) > (35 if suffix in "jpg avif" else 99)
