"""Present results to people: on a terminal, as pages, and as tables for a paper."""
