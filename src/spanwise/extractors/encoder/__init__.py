"""Run a small trained model: an encoder with heads that derive from the task's fields.

A text is split into `words`, and those into `windows`. The `network` has two parts. Its encoder
reads each window once and scores the spans, and its classifier answers `queries` about them. The
`decoder` builds records from the scores, one field at a time, in the order that `heads` gives.
Last, `merge` joins the records of overlapping windows.
"""
