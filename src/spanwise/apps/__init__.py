"""Programs that listen on a port: the review in a browser, and the HTTP service."""
