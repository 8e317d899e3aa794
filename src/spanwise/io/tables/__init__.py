"""Read texts and gold from spreadsheets and other tables, and write records to them."""
