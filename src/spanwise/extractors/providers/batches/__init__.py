"""Fill the reply cache through a provider's batch API, which costs half as much."""
