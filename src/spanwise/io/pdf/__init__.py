"""Read the text of a PDF as a person would read its pages."""
