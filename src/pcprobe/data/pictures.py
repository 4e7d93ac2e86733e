"""A picture of 8 bits at the size and with the channels that the network is to see."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageOps

from pcprobe.data.settings import Size
from pcprobe.errors import InputError

MAX_ARRAY_BYTES = 8 * 2**30


def fitted(picture: Image.Image, size: Size) -> np.ndarray:
    """uint8 (row, column, channel), with transparency put on white.

    A number gives the central square, resized, in RGB. `native` keeps the size, and one channel for grey.
    """
    grey = picture.mode in ("1", "L", "LA")
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    if size == "native":
        return np.atleast_3d(np.asarray(picture.convert("L" if grey else "RGB")))
    return np.asarray(ImageOps.fit(picture.convert("RGB"), (size, size), Image.Resampling.BILINEAR))


def room_for(count: int, rows: int, columns: int, channels: int) -> np.ndarray:
    if count * rows * columns * channels > MAX_ARRAY_BYTES:
        raise InputError(
            f"data.size: {count:,} images of {rows} × {columns} × {channels} are more than the limit of "
            f"{MAX_ARRAY_BYTES >> 30} GiB; give a smaller side, such as 32"
        )
    return np.empty((count, rows, columns, channels), np.uint8)


def require_one_size(shapes: dict[str, tuple[int, ...]]) -> None:
    """`shapes` are by the images' names."""
    if len({shape[:2] for shape in shapes.values()}) > 1:
        sizes = " and ".join(f"{name} is {shape[0]} × {shape[1]}" for name, shape in shapes.items())
        raise InputError(
            f"data.size: `native` needs images of one size, but {sizes}. "
            "Give a number, such as 32, to crop and resize each to a square of that side"
        )


def stacked(pictures: Iterable[np.ndarray], names: list[str]) -> np.ndarray:
    """Fitted pictures as one array. If any has colour, the grey ones fill three channels too."""
    images = room_for(0, 0, 0, 0)
    for n, picture in enumerate(pictures):
        if n == 0:
            images = room_for(len(names), *picture.shape)
        require_one_size({names[0]: images.shape[1:], names[n]: picture.shape})
        if picture.shape[2] > images.shape[3]:
            grey, images = images, room_for(len(names), *picture.shape)
            images[:n] = grey[:n]
        images[n] = picture
    return images


def fitted_arrays(images: np.ndarray, size: Size) -> np.ndarray:
    """From uint8 (image, row, column[, channel])."""
    if images.ndim == 3:
        images = images[..., None]
    if images.shape[1:] == (size, size, 3) or (size == "native" and images.shape[3] in (1, 3)):
        return np.ascontiguousarray(images)
    if images.shape[3] == 1:
        images = images[..., 0]
    first = fitted(Image.fromarray(images[0]), size)
    result = room_for(len(images), *first.shape)
    for n, image in enumerate(images):
        result[n] = fitted(Image.fromarray(image), size)
    return result
