"""Each module here reads one corpus's files, with `read(files, split) -> list[Document]`.

A reader takes each mention's text from the document, and repairs offsets that are wrong.
"""
