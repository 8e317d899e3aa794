"""Build the files that the tests of formats read."""

import zipfile
from pathlib import Path

import spanwise

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
NAMESPACES = (
    f'xmlns:w="{WORD}" xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:x="urn:other"'
)
RELATIONSHIPS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    '<Relationship Id="r1" Target="{}" Type='
    '"http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/>'
    "</Relationships>"
)


def written(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def word_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_file(body, *, part="word/document.xml", **others):
    with zipfile.ZipFile("own.docx", "w") as archive:
        archive.writestr("_rels/.rels", RELATIONSHIPS.format(part))
        archive.writestr(part, f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>")
        for name, inner in others.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{inner}</w:{name}>")
    return "own.docx"


def jats_file(body, front=""):
    return written(
        "own.nxml",
        '<!DOCTYPE article SYSTEM "JATS.dtd">'
        '<article xmlns:mml="http://www.w3.org/1998/Math/MathML">'
        f"<front><article-meta>{front}</article-meta></front><body>{body}</body></article>",
    )


def text_of(path, **options):
    (document,) = spanwise.read(path, **options)
    return document.text


def marked(path, **options):
    """Return the values of each record in a file, with each mention as its words."""
    documents = spanwise.read(path, **options)
    return [
        tuple(map(str, record.values())) for document in documents for record in document.records
    ]
