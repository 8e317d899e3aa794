"""Read plain text, as one document or as a document for each line."""

from collections.abc import Iterator

from spanwise.core.document import Document
from spanwise.io.input_file import InputFile
from spanwise.io.limits import check_text_length
from spanwise.io.located import Located
from spanwise.io.syntax import jsonl
from spanwise.io.text import repair_non_utf8_filename


def read_plain_text_documents(file: InputFile) -> Iterator[Located[Document]]:
    return _read_document_per_line(file) if file.by_line else _read_file_as_one_document(file)


def _read_document_per_line(file: InputFile) -> Iterator[Located[Document]]:
    for number, line in enumerate(file.read_lines(), start=1):
        if line.strip():
            location = f"{file.path}:{number}"
            document = Document(id=repair_non_utf8_filename(location), text=line.rstrip("\r\n"))
            yield Located(location, document)


def _read_file_as_one_document(file: InputFile) -> Iterator[Located[Document]]:
    lines = []
    length = 0
    for line in file.read_lines():
        check_text_length(length := length + len(line), file.path)
        lines.append(line)
    return jsonl.to_documents(file.to_single_document({"text": "".join(lines)}), file.on_error)
