type:
  person: {aliases: [PER], description: "A person's name, without titles."}
  organization: {aliases: [ORG], description: "A company, institution, party or sports team."}
  location: {aliases: [LOC], description: "A country, city, region or other named place."}
  miscellaneous: {aliases: [MISC], description: "Any other name, such as a nationality, language or event."}
