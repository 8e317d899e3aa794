# Its files carry no schema, so a type allows the roles that it has anywhere in them.
type:
  ArtifactExistence.DamageDestroyDisableDismantle.Damage:
    allows: [Artifact, Damager, Place]
  ArtifactExistence.DamageDestroyDisableDismantle.Destroy:
    allows: [Artifact, Destroyer, Instrument, Place]
  ArtifactExistence.DamageDestroyDisableDismantle.DisableDefuse:
    allows: [Artifact, Disabler]
  ArtifactExistence.DamageDestroyDisableDismantle.Dismantle:
    allows: [Artifact, Dismantler, Instrument]
  ArtifactExistence.ManufactureAssemble.Unspecified:
    allows: [Artifact, ManufacturerAssembler, Place]
  Cognitive.IdentifyCategorize.Unspecified:
    allows: [IdentifiedObject, Identifier, Place]
  Cognitive.Inspection.SensoryObserve:
    allows: [ObservedEntity, Observer]
  Cognitive.Research.Unspecified:
    allows: [Researcher]
  Conflict.Attack.DetonateExplode:
    allows: [Attacker, ExplosiveDevice, Instrument, Place, Target]
  Conflict.Attack.Unspecified:
    allows: [Attacker, Instrument, Place, Target]
  Conflict.Demonstrate.DemonstrateWithViolence:
    allows: [Demonstrator, Regulator]
  Conflict.Demonstrate.Unspecified:
    allows: [Demonstrator, Target]
  Contact.Contact.Broadcast:
    allows: [Communicator, Topic]
  Contact.Contact.Correspondence:
    allows: [Participant]
  Contact.Contact.Meet:
    allows: [Participant, Place, Topic]
  Contact.Contact.Unspecified:
    allows: [Participant, Place, Topic]
  Contact.RequestCommand.Broadcast:
    allows: [Communicator, Recipient]
  Contact.RequestCommand.Meet:
    allows: [Recipient]
  Contact.RequestCommand.Unspecified:
    allows: [Communicator, Recipient]
  Contact.ThreatenCoerce.Broadcast:
    allows: [Communicator, Recipient]
  Contact.ThreatenCoerce.Unspecified:
    allows: [Communicator, Recipient]
  Control.ImpedeInterfereWith.Unspecified:
    allows: [Impeder]
  Disaster.Crash.Unspecified:
    allows: [CrashObject, Place, Vehicle]
  Disaster.DiseaseOutbreak.Unspecified:
    allows: [Place, Victim]
  GenericCrime.GenericCrime.GenericCrime:
    allows: [Perpetrator, Place, Victim]
  Justice.ArrestJailDetain.Unspecified:
    allows: [Detainee, Jailer, Place]
  Justice.ChargeIndict.Unspecified:
    allows: [Defendant, JudgeCourt, Prosecutor]
  Justice.Convict.Unspecified:
    allows: [Defendant, JudgeCourt]
  Justice.InvestigateCrime.Unspecified:
    allows: [Investigator]
  Justice.ReleaseParole.Unspecified:
    allows: [Defendant]
  Justice.Sentence.Unspecified:
    allows: [Defendant, JudgeCourt]
  Justice.TrialHearing.Unspecified:
    allows: [Defendant, JudgeCourt, Place]
  Life.Die.Unspecified:
    allows: [Killer, Place, Victim]
  Life.Injure.Unspecified:
    allows: [Injurer, Instrument, Victim]
  Medical.Intervention.Unspecified:
    allows: [Patient, Treater]
  Movement.Transportation.Evacuation:
    allows: [PassengerArtifact]
  Movement.Transportation.IllegalTransportation:
    allows: [Destination, PassengerArtifact, Transporter, Vehicle]
  Movement.Transportation.Unspecified:
    allows: [Destination, Origin, PassengerArtifact, Transporter, Vehicle]
  Personnel.EndPosition.Unspecified:
    allows: [Employee]
  Personnel.StartPosition.Unspecified:
    allows: [Employee, Place, Position]
  Transaction.ExchangeBuySell.Unspecified:
    allows: [AcquiredEntity, Giver, PaymentBarter, Recipient]
role: [
  AcquiredEntity, Artifact, Attacker, Communicator, CrashObject, Damager, Defendant, Demonstrator,
  Destination, Destroyer, Detainee, Disabler, Dismantler, Employee, ExplosiveDevice, Giver,
  IdentifiedObject, Identifier, Impeder, Injurer, Instrument, Investigator, Jailer, JudgeCourt,
  Killer, ManufacturerAssembler, ObservedEntity, Observer, Origin, Participant, PassengerArtifact,
  Patient, PaymentBarter, Perpetrator, Place, Position, Prosecutor, Recipient, Regulator,
  Researcher, Target, Topic, Transporter, Treater, Vehicle, Victim
]
