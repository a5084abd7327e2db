import gzip
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from pydicom import Dataset, uid

from seqa_core import SeqaError
from seqa_core.image_metadata import without_metadata
from seqa_core.images import check_image, grey_square, open_image
from tests.hospital import MARKER, dicom, picture, save_deep_png, save_dicom, save_marked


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


def grey(path, frame=None):
    return np.asarray(open_image(path, frame))[..., 0].ravel().tolist()


def test_a_hot_or_dead_pixel_takes_no_contrast():
    values = np.tile(np.array([30000, 30100], np.uint16), (8, 4))
    values[7, 6:] = 0, 65535
    assert grey(Image.fromarray(values))[:2] == [0, 255]


@pytest.mark.parametrize(
    ("pixels", "expected"),
    [
        ([[0] * 3, [1000] * 3, [4000] * 3], (64, 64, 64)),
        ([[0, 65535], [1000, 65535], [4000, 65535]], (64, 64, 64)),
        ([[4095, 0, 0], [2048, 1024, 8], [0, 0, 4095]], (128, 64, 0)),
        ([[65535, 0, 0, 65535], [32896, 257, 0, 65535], [0, 0, 65535, 65535]], (128, 1, 0)),
    ],
)
def test_a_colour_png_of_sixteen_bits_keeps_its_contrast_and_hue(pixels, expected):
    save_deep_png(np.array([pixels]), "a.png")
    assert open_image("a.png").getpixel((1, 0)) == expected


@pytest.mark.parametrize("name", ["rgb16.png", "hot.png"])
def test_the_shared_deep_images_keep_their_contrast(real_data, name):
    assert np.ptp(np.percentile(grey(real_data.parent / "cases/files" / name), [5, 95])) > 200


CT = {"RescaleSlope": 2, "RescaleIntercept": -1000}
WINDOW = {"WindowCenter": [0, 500], "WindowWidth": [400, 50]}


@pytest.mark.parametrize(
    ("kind", "tags", "expected"),
    [
        ("MONOCHROME2", {}, [0, 115, 128, 255]),
        ("MONOCHROME2", CT | WINDOW, [0, 64, 128, 255]),
        ("MONOCHROME1", CT | WINDOW, [255, 191, 127, 0]),
        ("MONOCHROME2", CT | WINDOW | {"VOILUTFunction": "SIGMOID"}, [0, 69, 128, 255]),
        ("MONOCHROME2", {"WindowCenter": 0, "WindowWidth": 0}, [0, 115, 128, 255]),
        ("MONOCHROME2", {"PixelPaddingValue": 0}, [0, 0, 23, 255]),
    ],
)
@pytest.mark.parametrize("name", ["a.dcm", "IM0001"])
def test_dicom_is_rescaled_windowed_and_has_white_bone(kind, tags, expected, name):
    assert grey(save_dicom(dicom(np.array([[0, 450, 500, 1000]], np.uint16), kind, **tags), name)) == expected


def test_dicom_takes_its_lookup_table_or_each_frames_own_window():
    def item(**tags):
        result = Dataset()
        result.update(tags)
        return result

    table = item()
    table.add_new("LUTDescriptor", "US", [3, 10, 8])
    table.add_new("LUTData", "US", [5, 200, 250])
    file = dicom(np.array([[0, 11, 900]], np.uint16), VOILUTSequence=[table])
    assert grey(save_dicom(file, "a.dcm")) == [5, 200, 250]
    windows = [item(FrameVOILUTSequence=[item(WindowCenter=centre, WindowWidth=10)]) for centre in (0, 200)]
    path = save_dicom(dicom(np.full((2, 1, 1), 100, np.uint16), PerFrameFunctionalGroupsSequence=windows), "b.dcm")
    assert (grey(path, 0), grey(path, 1)) == ([255], [0])


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEG2000Lossless, None])
def test_colour_dicom_is_read_compressed_or_with_no_preamble(syntax):
    file = dicom(np.asarray(picture(0)), "RGB")
    if syntax:
        file.compress(syntax)
        save_dicom(file, "a")
    else:
        del file.file_meta
        file.save_as("a", implicit_vr=True, little_endian=True)
    assert open_image("a").tobytes() == picture(0).tobytes()


def test_a_cut_off_dicom_file_and_a_missing_extra_are_explained(monkeypatch):
    path = save_dicom(dicom(np.asarray(picture(0)), "RGB"), "a.dcm")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(SeqaError, match=r"a\.dcm is DICOM, but cannot be read"):
        check_image(path)
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(SeqaError, match="the extra 'dicom'"):
        open_image(path)


@pytest.mark.parametrize("name", ["a.dcm", "a.tif"])
def test_a_stack_needs_a_frame(name):
    frames = [Image.new("L", (1, 1), shade) for shade in (10, 20, 30)]
    frames[0].save("a.tif", save_all=True, append_images=frames[1:])
    save_dicom(dicom(np.stack(frames)), "a.dcm")
    assert grey(name, 2) == [30]
    for frame, cause in ((None, "has 3 frames"), (3, "has no frame 3")):
        with pytest.raises(SeqaError, match=cause):
            open_image(name, frame)


@pytest.mark.parametrize("name", ["a.nii.gz", "a"])
def test_nifti_gets_a_true_message(name):
    header = (348).to_bytes(4, "little").ljust(344, b"\0") + b"n+1\0"
    Path(name).write_bytes(gzip.compress(header) if name.endswith("gz") else header)
    with pytest.raises(SeqaError, match="is a NIfTI volume"):
        open_image(name)


@given(
    st.sampled_from([("jpg", "RGB"), ("jpg", "L"), ("jpg", "CMYK"), ("png", "RGBA"), ("png", "P"), ("tif", "RGB")]),
    st.integers(1, 8),
    st.booleans(),
)
def test_removing_metadata_changes_no_pixel_and_codes_no_jpeg_again(kind, orientation, progressive):
    suffix, mode = kind
    source, clean = Path(f"a.{suffix}"), Path("clean")
    image = picture(0).crop((0, 0, 32, 20)).convert(mode)
    save_marked(image, source, orientation, progressive=progressive, restart_marker_blocks=2)
    clean.write_bytes(content := without_metadata(source))
    assert MARKER.encode() not in content and b"zTXt" not in content and b"iCCP" not in content
    assert open_image(clean) == open_image(source)
    assert without_metadata(clean) == content
    assert suffix != "jpg" or content[content.index(b"\xff\xda") :] in source.read_bytes()


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_jpegs_grey_square_is_that_of_the_whole_image(tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stripes = np.tile(np.arange(1027) // 50 % 2 * 200, (601, 1)).astype(np.uint8)
    Image.fromarray(stripes).convert("RGB").save(tmp_path / "a.jpg", exif=exif)
    square, size = grey_square(tmp_path / "a.jpg", 64)
    whole = open_image(tmp_path / "a.jpg")
    expected = whole.convert("L").resize((64, 64), Image.Resampling.LANCZOS)
    assert size == whole.size
    assert np.abs(np.asarray(square, float) - np.asarray(expected)).max() <= 8
