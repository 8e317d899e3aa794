type:
  person: {aliases: [PER], description: "A person or group of people, by name, noun phrase or pronoun."}
  organization: {aliases: [ORG], description: "A company, agency or other organised body."}
  geopolitical: {aliases: [GPE], description: "A country, state or city, as territory, government or people."}
  location: {aliases: [LOC], description: "A place without a government, such as a river or region."}
  facility: {aliases: [FAC], description: A building or other built structure.}
  vehicle: {aliases: [VEH], description: A means of transport.}
  weapon: {aliases: [WEA], description: A device that is made to harm.}
