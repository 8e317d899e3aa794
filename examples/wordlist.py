import re


class WordList:
    """Pair each known drug in a text with each known effect."""

    drugs = re.compile(r"\b(?:amlodipine|lisinopril|metformin|simvastatin|tramadol)\b", re.I)
    effects = re.compile(r"\b(?:cough|dizziness|muscle pain|nausea|oedema|vomiting)\b", re.I)

    def extract(self, documents):
        return [self.find_pairs(document.text) for document in documents]

    def find_pairs(self, text):
        return [
            {
                "drug": {"text": drug[0], "start": drug.start(), "end": drug.end()},
                "effect": effect[0],
                "confidence": 0.9 if drug.start() < effect.start() else 0.4,
            }
            for drug in self.drugs.finditer(text)
            for effect in self.effects.finditer(text)
        ]


finder = WordList()
