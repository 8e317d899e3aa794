# Say what to find, as you would to a colleague.
instruction: Find each name of a person, an organisation or a place.
# Each record has these fields. A mention is words of the text, which come back with their offsets.
fields:
  name: mention
  type:
    kind: label
    labels: # The model is shown each description.
      person: A named human being.
      organisation: A company, an agency or another named body.
      place: A country, a town or another named location.
