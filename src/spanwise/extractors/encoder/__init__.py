"""Run a small trained model: an encoder with heads that derive from the task's fields.

A text is split into `words`, and those into `windows`. The `network` reads each window and proposes
spans, and `decoder` builds records from them, one field at a time, in the order that `heads` gives.
Last, `merge` joins the records of overlapping windows.
"""
