"""Read documents from users' files and write them back. `formats` lists every format."""
