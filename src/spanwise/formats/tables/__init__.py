"""Spreadsheets and their kin: texts to read, and records with one on each row."""
