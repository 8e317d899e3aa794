"""From predictions and gold to figures: match, count per document, measure."""
