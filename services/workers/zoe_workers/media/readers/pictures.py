"""Any picture becomes an upright JPEG that Claude takes without scaling it again."""

import io
import math

from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from zoe_workers.media.content import Content, Picture, UnreadableError

#: The API's limits: a side, in a request with over 20 pictures, and the area of 4,784 tiles.
_LONGEST_SIDE = 2000
_LARGEST_AREA = 3_600_000
_MOST_MEGAPIXELS = 210
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")

Image.MAX_IMAGE_PIXELS = None  # Checked below, where the refusal can name the limit.
register_heif_opener()


def read_picture(data: bytes) -> Content:
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    if image.width * image.height > _MOST_MEGAPIXELS * 10**6:
        raise UnreadableError(f"it has over {_MOST_MEGAPIXELS} megapixels. Send it as a photo")
    # The second frame of a camera's JPEG is only a preview or a depth map.
    has_more = image.format != "MPO" and getattr(image, "is_animated", False)
    image.draft(None, _fitted(image))
    ImageOps.exif_transpose(image, in_place=True)
    return Content([as_picture(image)], "all but its first frame" if has_more else "")


def as_picture(image: Image.Image) -> Picture:
    if image.mode.startswith("I"):  # 16 bits, which a conversion would clip to white.
        image = image.convert("I").point(lambda value: value / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    image = image.resize(_fitted(image), Image.Resampling.LANCZOS, reducing_gap=3)
    # A new image, so no metadata, such as where a photo was taken, goes along.
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image if mode == "RGBA" else None)
    flat.save(jpeg := io.BytesIO(), "JPEG", quality=85)
    return Picture(jpeg.getvalue())


def _fitted(image: Image.Image) -> tuple[int, int]:
    width, height = image.size
    scale = min(1, _LONGEST_SIDE / max(width, height), math.sqrt(_LARGEST_AREA / width / height))
    return max(round(width * scale), 1), max(round(height * scale), 1)
