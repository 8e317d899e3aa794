"""Read plain text, as one document or as a document for each line."""

from collections.abc import Iterator

from spanwise.core.document import Document
from spanwise.io.input_file import InputFile
from spanwise.io.limits import check_text
from spanwise.io.located import Located
from spanwise.io.syntax import jsonl
from spanwise.io.text import to_readable_name


def read_plain_text(file: InputFile) -> Iterator[Located[Document]]:
    return _read_each_line(file) if file.by_line else _read_whole(file)


def _read_each_line(file: InputFile) -> Iterator[Located[Document]]:
    for number, line in enumerate(file.read_lines(), start=1):
        if line.strip():
            location = f"{file.path}:{number}"
            document = Document(id=to_readable_name(location), text=line.rstrip("\r\n"))
            yield Located(location, document)


def _read_whole(file: InputFile) -> Iterator[Located[Document]]:
    lines = []
    length = 0
    for line in file.read_lines():
        check_text(length := length + len(line), file.path)
        lines.append(line)
    return jsonl.to_documents(file.to_single_document({"text": "".join(lines)}), file.on_error)
