"""Open a PDF, or a picture as a PDF with a page for each of its frames, and draw its pages."""

import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanwise.core.document import INSTALL_OCR
from spanwise.core.errors import UsageError
from spanwise.io.text import read_file_bytes

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
_A4_INCHES = 11.69
_ONE_AT_A_TIME = threading.RLock()
"""PDFium may crash if two threads call it at once."""


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


@contextmanager
def open_pdf(path: Path) -> Iterator[Any]:
    import pypdfium2

    is_picture = path.suffix.lower() in PICTURE_ENDINGS
    source = _convert_picture_to_pdf(path) if is_picture else read_file_bytes(path)
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(source)) as pdf:
            if pdf.get_formtype():  # Make what was filled in a part of each page.
                for page in pdf:
                    pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
                    page.close()
            yield pdf
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UsageError(f"{path} needs a password; save a copy without") from None
        raise UsageError(f"{path} is not a whole PDF; get it again") from None


def draw_page(page: Any, pixels: int) -> "Image":
    """Draw a page as a reader sees it, with so many `pixels` along its longer side."""
    picture: Image = page.render(scale=pixels / max(*page.get_size(), 1)).to_pil()
    return picture


def _convert_picture_to_pdf(path: Path) -> bytes:
    from PIL import Image, ImageOps, ImageSequence

    if not has_ocr():
        raise UsageError(f"{path} is a picture; {INSTALL_OCR}")

    def put_on_paper(frame: Image.Image) -> Image.Image:
        upright = ImageOps.exif_transpose(frame)
        if upright.mode.startswith("I"):  # Pillow would clip sixteen bits, and not scale them.
            upright = upright.convert("I").point(lambda value: value / 256)
        paper = Image.new("RGBA", upright.size, "white")
        return Image.alpha_composite(paper, upright.convert("RGBA")).convert("RGB")

    source, pdf = io.BytesIO(read_file_bytes(path)), io.BytesIO()
    try:
        with Image.open(source) as picture:
            frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
            for number, page in enumerate(map(put_on_paper, frames)):
                resolution = max(page.size) / _A4_INCHES
                page.save(pdf, "PDF", append=number > 0, resolution=resolution, quality=95)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise UsageError(f"{path} is not a whole picture, or is too large; save it again") from None
    return pdf.getvalue()
