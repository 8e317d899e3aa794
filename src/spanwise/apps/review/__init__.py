"""In a review, a person checks a model's records in the browser, and so makes new gold."""
