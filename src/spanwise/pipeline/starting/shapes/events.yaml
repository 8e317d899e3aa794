# Say what to find, as you would to a colleague.
instruction: Find each attack on a computer system that the text reports.
# Each record has these fields. A mention is words of the text, which come back with their offsets.
fields:
  trigger: {kind: mention, description: The word that most clearly names the attack.}
  type:
    kind: label
    labels: # The model is shown each description.
      breach: Data are stolen or leaked.
      phishing: People are tricked into giving something away.
      ransom: Money is demanded to unlock a system.
  victim: {kind: mention, optional: true}
  # With `value`, the words also become a date or a sum, by which `spanwise facts` can count.
  date: {kind: mention, value: date, optional: true, description: The date alone.}
  amount: {kind: mention, value: money, optional: true, description: The sum of money alone.}
  # For any number of participants, each with a role, add a list:
  # arguments:
  #   kind: group
  #   list: true
  #   fields:
  #     text: mention
  #     role: {kind: label, labels: [attacker, tool]}
