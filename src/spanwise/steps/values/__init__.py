"""Parse a mention's words as a number, a quantity, money or a date. Nothing is ever guessed."""
