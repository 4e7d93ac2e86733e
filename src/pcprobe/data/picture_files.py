"""Picture files as upright pictures of 8 bits."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from pcprobe.data.depth import Range, as_bytes, is_dark, require_visible, require_within
from pcprobe.data.pictures import fitted
from pcprobe.data.settings import Size
from pcprobe.errors import InputError

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation. `ImageOps.exif_transpose` writes the other tags back, and fails if one is mistyped."""
WHITE = {"16-bit": 65535, "32-bit": 65535, "floating-point": 1}
DEEP_COLOUR = "16-bit colour"
CONVERT = "Pillow reads only the upper 8 bits of 16-bit colour, so save them with 8 bits, or in an .npz file"


def _depth(picture: Any) -> str | None:
    """None for 8 bits or fewer. The picture must not be loaded yet."""
    if picture.mode.startswith("I;16"):
        return "16-bit"
    if picture.mode in ("I", "F"):
        return "32-bit" if picture.mode == "I" else "floating-point"
    if picture.format == "TIFF" and 16 in picture.tag_v2.get(ExifTags.Base.BitsPerSample, ()):
        return DEEP_COLOUR
    if picture.format == "PNG" and ";16" in picture.tile[0][3]:
        return DEEP_COLOUR
    return None


def _upright(picture: Image.Image) -> Image.Image:
    turn = None
    with suppress(SyntaxError, ValueError):  # Viewers too show a picture with damaged EXIF as it is stored.
        turn = TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    return picture if turn is None else picture.transpose(turn)


class PictureReader:
    """Reads the files of one data set. Their depth can be judged only from all of them, by `finish`."""

    def __init__(self, size: Size, pixel_range: Range | None = None) -> None:
        self.size, self.pixel_range = size, pixel_range
        self.peaks: dict[str, dict[Path, float]] = defaultdict(dict)
        """Each deep picture's brightest value, by depth."""
        self.stacks: list[Path] = []
        """Files with several frames, of which the first is read."""

    def read(self, path: Path) -> np.ndarray:
        try:
            with Image.open(path) as file:
                depth = _depth(file)
                if self.size != "native":
                    file.draft(None, (4 * self.size, 4 * self.size))
                if file.format != "MPO" and getattr(file, "is_animated", False):
                    self.stacks.append(path)
                file.load()
                picture = _upright(file)
                return fitted(self._in_8_bits(picture, depth, path) if depth else picture, self.size)
        except InputError:
            raise
        except Exception as error:  # Pillow's decoders raise errors of many types for a damaged file.
            raise InputError(f"{path} cannot be read as an image ({error}); replace or remove it") from error

    def _in_8_bits(self, picture: Image.Image, depth: str, path: Path) -> Image.Image:
        if depth == DEEP_COLOUR:
            if self.pixel_range not in (None, (0, 65535)):
                raise InputError(f"data.pixel_range cannot be applied to pictures such as {path}: {CONVERT}")
            self.peaks[depth][path] = 257 * int(np.asarray(picture.convert("RGB")).max())
            return picture
        values = np.asarray(picture)
        require_within(values, None if self.pixel_range else WHITE[depth], str(path))
        self.peaks[depth][path] = float(values.max())
        return Image.fromarray(as_bytes(values, self.pixel_range or (0, WHITE[depth])))

    def finish(self) -> None:
        if self.pixel_range:
            if not self.peaks:
                raise InputError("data.pixel_range is for pictures of more than 8 bits, and there are none")
            return
        for depth, peaks in self.peaks.items():
            name = f"the {depth} pictures, such as {next(iter(peaks))},"
            if depth != DEEP_COLOUR:
                require_visible(list(peaks.values()), WHITE[depth], name)
            elif is_dark(list(peaks.values()), 65535):
                raise InputError(
                    f"{name} would be nearly black. {CONVERT}. "
                    "If they are meant to be that dark, write `data: {pixel_range: [0, 65535]}`"
                )
