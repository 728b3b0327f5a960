"""A drawing as PNG."""

import io
from functools import cache, lru_cache

from PIL import Image, ImageColor, ImageDraw, ImageFont

from e2exact.board.pictures.drawing import BLEED, CELL, PAPER, Drawing, Polygon, Stamp, Text

# Pillow does not smooth polygons, so stamps are drawn large and then shrunk.
_OVERSAMPLING = 4


def to_png(drawing: Drawing) -> bytes:
    image = Image.new("RGB", (drawing.width, drawing.height), PAPER)
    for _, stamp, places in drawing.layers:
        sprite = _sprite(stamp)
        for x, y in places:
            image.paste(sprite, (x - BLEED, y - BLEED), sprite)
    pen = ImageDraw.Draw(image)
    for text in drawing.texts:
        _write(pen, text, text.at, 1)
    stream = io.BytesIO()
    image.save(stream, "PNG")
    return stream.getvalue()


@lru_cache(maxsize=256)
def _sprite(stamp: Stamp) -> Image.Image:
    def scaled(point: tuple[float, float]) -> tuple[float, float]:
        return (point[0] + BLEED) * _OVERSAMPLING, (point[1] + BLEED) * _OVERSAMPLING

    side = (CELL + 2 * BLEED) * _OVERSAMPLING
    sprite = Image.new("RGBA", (side, side))
    pen = ImageDraw.Draw(sprite)
    for shape in stamp:
        if isinstance(shape, Polygon):
            fill = (*ImageColor.getrgb(shape.fill), round(255 * shape.opacity))
            pen.polygon([scaled(point) for point in shape.points], fill)
        else:
            _write(pen, shape, scaled(shape.at), _OVERSAMPLING)
    return sprite.reduce(_OVERSAMPLING)


def _write(pen: ImageDraw.ImageDraw, text: Text, at: tuple[float, float], scale: int) -> None:
    pen.text(at, text.text, text.fill, _font(text.size * scale), "ms" if text.centred else "ls")


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
