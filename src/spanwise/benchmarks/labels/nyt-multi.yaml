relation:
  /business/company/advisors: A company, and who advises it.
  /business/company/founders: A company, and its founder.
  /business/company/industry: A company, and its line of business.
  /business/company/major_shareholders: A company, and a large owner of it.
  /business/company/place_founded: A company, and where it began.
  /business/company_shareholder/major_shareholder_of: A large owner, and the company.
  /business/person/company: A person, and the organization that they work for.
  /location/administrative_division/country: A state, province or city, and its country.
  /location/country/administrative_divisions: A country, and a state, province or city of it.
  /location/country/capital: A country, and its capital.
  /location/location/contains: A place, and a place within it.
  /location/neighborhood/neighborhood_of: A neighbourhood, and its city or borough.
  /people/deceased_person/place_of_death: A person, and where they died.
  /people/ethnicity/geographic_distribution: An ethnic group, and where it lives.
  /people/ethnicity/people: An ethnic group, and a member of it.
  /people/person/children: A parent, and their child.
  /people/person/ethnicity: A person, and their ethnic group.
  /people/person/nationality: A person, and their country.
  /people/person/place_lived: A person, and where they have lived.
  /people/person/place_of_birth: A person, and where they were born.
  /people/person/profession: A person, and their occupation.
  /people/person/religion: A person, and their faith.
  /sports/sports_team/location: A team, and its home.
  /sports/sports_team_location/teams: A place, and a team that plays there.
