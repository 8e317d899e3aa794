"""One module for each native layout, with `read(files, split) -> list[Document]`.

A reader takes each mention's text from the document, and repairs offsets that are wrong.
"""
