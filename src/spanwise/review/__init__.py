"""A person's review of a run, which makes new gold."""
