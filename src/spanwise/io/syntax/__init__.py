"""Read and write JSON, JSON Lines, XML, YAML and delimited lines, whatever they hold."""
