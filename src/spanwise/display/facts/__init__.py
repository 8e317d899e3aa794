"""Write facts as a spreadsheet, a graph or a page."""
