import numpy as np
import pytest
from PIL import Image

from seqa_core import SeqaError
from seqa_core.images import check_image, open_image


def test_sixteen_bit_values_are_not_clipped(tmp_path):
    Image.fromarray(np.array([[1000, 2000, 5000]], np.uint16)).save(tmp_path / "a.png")
    assert np.asarray(open_image(tmp_path / "a.png"))[0, :, 0].tolist() == [0, 64, 255]


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "jpg"), ("P", "png"), ("RGBA", "png"), ("CMYK", "tiff")])
def test_colours_survive_any_mode(tmp_path, mode, suffix):
    Image.new("RGB", (8, 8), (204, 51, 0)).convert(mode).save(tmp_path / f"a.{suffix}")
    assert open_image(tmp_path / f"a.{suffix}").getpixel((4, 4)) == pytest.approx((204, 51, 0), abs=3)


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (20, 10)).save(tmp_path / "a.jpg", exif=exif)
    assert open_image(tmp_path / "a.jpg").size == (10, 20)


@pytest.mark.parametrize("read", [open_image, check_image])
@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_cut_off_or_missing_image_is_named(tmp_path, read, name):
    path = tmp_path / name
    with pytest.raises(SeqaError, match=f"{name} is missing"):
        read(path)
    Image.effect_noise((128, 128), 50).save(path)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(SeqaError, match=f"{name} cannot be read"):
        read(path)
