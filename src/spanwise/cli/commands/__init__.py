"""Each module declares one command, which imports the library only when it is run."""
