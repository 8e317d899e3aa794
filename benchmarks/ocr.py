"""How many characters does OCR get wrong, and how long does it take for a page?

python benchmarks/ocr.py PAPER.pdf [DEGREES]

The paper is drawn at 200 dots an inch, and turned by DEGREES. Its own text is the truth.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2
from rapidfuzz.distance import Levenshtein

from spanwise.io.pdf.read import read_pdf

DPI = 200


def split_into_pages(keys: dict) -> list[str]:
    starts = keys["page_starts"]
    spans = zip(starts, [*starts[1:], None], strict=True)
    return [" ".join(keys["text"][start:end].split()) for start, end in spans]


def scan(paper: Path, copy: Path, degrees: float) -> None:
    drawn = (page.render(scale=DPI / 72).to_pil() for page in pypdfium2.PdfDocument(paper))
    first, *others = (each.convert("L").rotate(degrees, 3, fillcolor=255) for each in drawn)
    first.save(copy, save_all=True, append_images=others, resolution=DPI, quality=90)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        scan(
            paper := Path(sys.argv[1]),
            copy := Path(folder, "scan.pdf"),
            float(*sys.argv[2:] or [0]),
        )
        started = time.perf_counter()
        found = split_into_pages(read_pdf(copy, use_cache=False))
        seconds = time.perf_counter() - started
    truth = split_into_pages(read_pdf(paper, use_cache=False))
    errors, sizes = list(map(Levenshtein.distance, truth, found)), list(map(len, truth))
    print(f"{sum(errors):,} edits in {sum(sizes):,} characters: {sum(errors) / sum(sizes):.1%}")
    print("by page:", *(f"{wrong / size:.1%}" for wrong, size in zip(errors, sizes, strict=True)))
    print(f"{seconds / len(truth):.1f} s a page")
