type: [
  art_broadcastprogram, art_film, art_other, building_airport, building_hotel,
  building_restaurant, building_sportsfacility, event_attack/battle/war/militaryconflict,
  event_disaster, event_protest, location_GPE, location_island, location_mountain,
  location_road/railway/highway/transit, organization_company, organization_education,
  organization_media/newspaper, organization_other, organization_sportsleague,
  organization_sportsteam, other_astronomything, other_award, other_biologything, other_disease,
  other_god, other_language, other_law, person_artist/author, person_director, person_politician,
  person_soldier, product_airplane, product_food, product_other, product_ship, product_software
]
