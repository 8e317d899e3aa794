"""The review, in which a person checks a model's records in a browser, and so makes new gold."""
