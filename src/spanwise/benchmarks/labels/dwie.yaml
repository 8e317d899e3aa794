relation:
  advisor_of:
  agency_of:
  agency_of-x: As agency_of, where the object is an adjective, such as "French".
  agent_of:
  agent_of-x: As agent_of, where the object is an adjective, such as "French".
  appears_in:
  artifact_of:
  artifact_of-x: As artifact_of, where the object is an adjective, such as "French".
  award_received:
  based_in0: An organization is based in a country.
  based_in0-x: An organization is based in a country, which is named by its adjective.
  based_in1: An organization is based in a state or province.
  based_in1-x: An organization is based in a state or province, which is named by its adjective.
  based_in2: An organization is based in a city.
  based_in2-x: An organization is based in a city, which is named by its adjective.
  brand_of:
  character_in:
  child_of:
  citizen_of:
  citizen_of-x: As citizen_of, where the object is an adjective, such as "French".
  coach_of:
  created_by:
  directed_by:
  event_in:
  event_in0: An event takes place in a country.
  event_in0-x: An event takes place in a country, which is named by its adjective.
  event_in1: An event takes place in a state or province.
  event_in2: An event takes place in a city.
  founder_of:
  gpe0: An adjective stands for a country.
  gpe1: An adjective stands for a state or province.
  gpe2: An adjective stands for a city.
  head_of:
  head_of_gov:
  head_of_gov-x: As head_of_gov, where the object is an adjective, such as "French".
  head_of_state:
  head_of_state-x: As head_of_state, where the object is an adjective, such as "French".
  in0: A place lies in a country.
  in0-x: A place lies in a country, which is named by its adjective.
  in1: A place lies in a state or province.
  in2: A place lies in a city.
  institution_of:
  is_meeting:
  law_of:
  mayor_of:
  member_of:
  minister_of:
  minister_of-x: As minister_of, where the object is an adjective, such as "French".
  ministry_of:
  parent_of:
  part_of:
  played_by:
  player_of:
  plays_in:
  present_in0: It is present in a country.
  product_of:
  publisher:
  royalty_of:
  sanctions:
  sibling:
  signed_by:
  spokesperson_of:
  spouse_of:
  vs:
  won_vs:
