relation:
  head of government: {aliases: [P6]}
  country: {aliases: [P17]}
  place of birth: {aliases: [P19]}
  place of death: {aliases: [P20]}
  father: {aliases: [P22]}
  mother: {aliases: [P25]}
  spouse: {aliases: [P26]}
  country of citizenship: {aliases: [P27]}
  continent: {aliases: [P30]}
  instance of: {aliases: [P31]}
  head of state: {aliases: [P35]}
  capital: {aliases: [P36]}
  official language: {aliases: [P37]}
  position held: {aliases: [P39]}
  child: {aliases: [P40]}
  author: {aliases: [P50]}
  member of sports team: {aliases: [P54]}
  director: {aliases: [P57]}
  screenwriter: {aliases: [P58]}
  educated at: {aliases: [P69]}
  composer: {aliases: [P86]}
  member of political party: {aliases: [P102]}
  employer: {aliases: [P108]}
  founded by: {aliases: [P112]}
  league: {aliases: [P118]}
  publisher: {aliases: [P123]}
  owned by: {aliases: [P127]}
  located in the administrative territorial entity: {aliases: [P131]}
  genre: {aliases: [P136]}
  operator: {aliases: [P137]}
  religion: {aliases: [P140]}
  contains administrative territorial entity: {aliases: [P150]}
  follows: {aliases: [P155]}
  followed by: {aliases: [P156]}
  headquarters location: {aliases: [P159]}
  cast member: {aliases: [P161]}
  producer: {aliases: [P162]}
  award received: {aliases: [P166]}
  creator: {aliases: [P170]}
  parent taxon: {aliases: [P171]}
  ethnic group: {aliases: [P172]}
  performer: {aliases: [P175]}
  manufacturer: {aliases: [P176]}
  developer: {aliases: [P178]}
  series: {aliases: [P179]}
  sister city: {aliases: [P190]}
  legislative body: {aliases: [P194]}
  basin country: {aliases: [P205]}
  located in or next to body of water: {aliases: [P206]}
  military branch: {aliases: [P241]}
  record label: {aliases: [P264]}
  production company: {aliases: [P272]}
  location: {aliases: [P276]}
  subclass of: {aliases: [P279]}
  subsidiary: {aliases: [P355]}
  part of: {aliases: [P361]}
  original language of work: {aliases: [P364]}
  platform: {aliases: [P400]}
  mouth of the watercourse: {aliases: [P403]}
  original network: {aliases: [P449]}
  member of: {aliases: [P463]}
  chairperson: {aliases: [P488]}
  country of origin: {aliases: [P495]}
  has part: {aliases: [P527]}
  residence: {aliases: [P551]}
  date of birth: {aliases: [P569]}
  date of death: {aliases: [P570]}
  inception: {aliases: [P571]}
  dissolved, abolished or demolished: {aliases: [P576]}
  publication date: {aliases: [P577]}
  start time: {aliases: [P580]}
  end time: {aliases: [P582]}
  point in time: {aliases: [P585]}
  conflict: {aliases: [P607]}
  characters: {aliases: [P674]}
  lyrics by: {aliases: [P676]}
  located on terrain feature: {aliases: [P706]}
  participant: {aliases: [P710]}
  influenced by: {aliases: [P737]}
  location of formation: {aliases: [P740]}
  parent organization: {aliases: [P749]}
  notable work: {aliases: [P800]}
  separated from: {aliases: [P807]}
  narrative location: {aliases: [P840]}
  work location: {aliases: [P937]}
  applies to jurisdiction: {aliases: [P1001]}
  product or material produced: {aliases: [P1056]}
  unemployment rate: {aliases: [P1198]}
  territory claimed by: {aliases: [P1336]}
  participant of: {aliases: [P1344]}
  replaces: {aliases: [P1365]}
  replaced by: {aliases: [P1366]}
  capital of: {aliases: [P1376]}
  languages spoken, written or signed: {aliases: [P1412]}
  present in work: {aliases: [P1441]}
  sibling: {aliases: [P3373]}
