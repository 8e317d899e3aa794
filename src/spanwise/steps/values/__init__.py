"""Parse the words of a mention as a number, a quantity or a date. Nothing is ever guessed."""
