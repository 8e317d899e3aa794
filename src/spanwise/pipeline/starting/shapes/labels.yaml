# Say what to decide, as you would to a colleague.
instruction: Say what the message is about.
# Each text gets exactly one record. Remove this line if a text may have several labels, or none.
many: false
fields:
  topic:
    kind: label
    labels: # The model is shown each description.
      billing: Prices, invoices and refunds.
      delivery: When or how something arrives.
      other: Anything else.
