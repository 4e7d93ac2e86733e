"""Any picture as the network's 32×32 RGB."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pcprobe.errors import InputError

SIZE = (32, 32)


def fitted(picture: Image.Image) -> np.ndarray:
    """The central square, resized. Grey is repeated in three channels, and transparency is put on white."""
    if picture.mode[0] in "IF":
        # Pillow would clip these to 255 rather than scale them.
        values, top = np.asarray(picture), 1 if picture.mode == "F" else 65535
        if not 0 <= values.min() <= values.max() <= top:
            raise ValueError(f"its values are outside 0 to {top}")
        picture = Image.fromarray((values * (255 / top)).round().astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return np.asarray(ImageOps.fit(picture.convert("RGB"), SIZE, Image.Resampling.BILINEAR))


def fitted_arrays(images: np.ndarray) -> np.ndarray:
    """From uint8 (image, row, column[, channel])."""
    result = np.empty((len(images), *SIZE, 3), np.uint8)
    for n, image in enumerate(images):
        result[n] = fitted(Image.fromarray(image))
    return result


def read_picture(path: Path) -> np.ndarray:
    try:
        with Image.open(path) as picture:
            picture.draft(None, (4 * SIZE[0], 4 * SIZE[1]))
            return fitted(ImageOps.exif_transpose(picture))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as an image ({error}); replace or remove it") from error
