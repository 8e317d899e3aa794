type:
  "Business:Declare-Bankruptcy":
    allows: [Org, Place]
  "Business:End-Org":
    allows: [Org, Place]
  "Business:Merge-Org":
    allows: [Org]
  "Business:Start-Org":
    allows: [Agent, Org, Place]
  "Conflict:Attack":
    allows: [Attacker, Instrument, Place, Target, Victim]
  "Conflict:Demonstrate":
    allows: [Entity, Place]
  "Contact:Meet":
    allows: [Entity, Place]
  "Contact:Phone-Write":
    allows: [Entity, Place]
  "Justice:Acquit":
    allows: [Adjudicator, Defendant]
  "Justice:Appeal":
    allows: [Adjudicator, Place, Plaintiff]
  "Justice:Arrest-Jail":
    allows: [Agent, Person, Place]
  "Justice:Charge-Indict":
    allows: [Adjudicator, Defendant, Place, Prosecutor]
  "Justice:Convict":
    allows: [Adjudicator, Defendant, Place]
  "Justice:Execute":
    allows: [Agent, Person, Place]
  "Justice:Extradite":
    allows: [Agent, Destination, Origin]
  "Justice:Fine":
    allows: [Adjudicator, Entity, Place]
  "Justice:Pardon":
    allows: [Adjudicator, Defendant, Place]
  "Justice:Release-Parole":
    allows: [Entity, Person, Place]
  "Justice:Sentence":
    allows: [Adjudicator, Defendant, Place]
  "Justice:Sue":
    allows: [Adjudicator, Defendant, Place, Plaintiff]
  "Justice:Trial-Hearing":
    allows: [Adjudicator, Defendant, Place, Prosecutor]
  "Life:Be-Born":
    allows: [Person, Place]
  "Life:Die":
    allows: [Agent, Instrument, Person, Place, Victim]
  "Life:Divorce":
    allows: [Person, Place]
  "Life:Injure":
    allows: [Agent, Instrument, Place, Victim]
  "Life:Marry":
    allows: [Person, Place]
  "Movement:Transport":
    allows: [Agent, Artifact, Destination, Origin, Vehicle]
  "Personnel:Elect":
    allows: [Entity, Person, Place]
  "Personnel:End-Position":
    allows: [Entity, Person, Place]
  "Personnel:Nominate":
    allows: [Agent, Person]
  "Personnel:Start-Position":
    allows: [Entity, Person, Place]
  "Transaction:Transfer-Money":
    allows: [Beneficiary, Giver, Place, Recipient]
  "Transaction:Transfer-Ownership":
    allows: [Artifact, Beneficiary, Buyer, Place, Seller]
role: [
  Adjudicator, Agent, Artifact, Attacker, Beneficiary, Buyer, Defendant, Destination, Entity,
  Giver, Instrument, Org, Origin, Person, Place, Plaintiff, Prosecutor, Recipient, Seller, Target,
  Vehicle, Victim
]
