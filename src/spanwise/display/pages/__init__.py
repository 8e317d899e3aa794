"""Build the HTML pages of the report, the review and notebooks."""
