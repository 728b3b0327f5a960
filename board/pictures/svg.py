"""A drawing as SVG."""

from html import escape

from e2exact.board.pictures.drawing import PAPER, Drawing, Polygon, Text


def to_svg(drawing: Drawing) -> str:
    width, height = drawing.width, drawing.height
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" '
        'font-family="Helvetica,Arial,sans-serif">',
        f"<title>{escape(drawing.description)}</title>",
        f'<rect width="{width}" height="{height}" fill="{PAPER}"/>',
        "<defs>",
    ]
    # A name always stands for the same stamp, so pictures that share a page cannot clash.
    for name, stamp, _ in drawing.layers:
        parts.append(f'<g id="e2-{name}">{"".join(map(_element, stamp))}</g>')
    parts.append("</defs>")
    for name, _, places in drawing.layers:
        parts.append("".join(f'<use xlink:href="#e2-{name}" x="{x}" y="{y}"/>' for x, y in places))
    return "\n".join([*parts, *map(_element, drawing.texts), "</svg>\n"])


def _element(shape: Polygon | Text) -> str:
    if isinstance(shape, Polygon):
        points = " ".join(f"{x:g},{y:g}" for x, y in shape.points)
        opacity = f' fill-opacity="{shape.opacity}"' if shape.opacity < 1 else ""
        return f'<polygon points="{points}" fill="{shape.fill}"{opacity}/>'
    anchor = ' text-anchor="middle"' if shape.centred else ""
    return (
        f'<text x="{shape.at[0]:g}" y="{shape.at[1]:g}" font-size="{shape.size}" '
        f'fill="{shape.fill}"{anchor}>{escape(shape.text)}</text>'
    )
