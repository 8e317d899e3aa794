type:
  protein: A protein, or a family, complex or part of proteins.
  DNA: A gene, promoter, site or other stretch of DNA.
  RNA: An RNA molecule, such as a messenger RNA.
  cell_line: Cells that are grown in culture.
  cell_type: A kind of cell, as it occurs in the body.
