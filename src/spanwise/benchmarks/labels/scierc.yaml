type:
  Task: A problem to solve, or an application.
  Method: A technique, model, system or tool.
  Metric: A measure of quality.
  Material: Data, a corpus or another resource.
  OtherScientificTerm: Any other technical term.
  Generic: A general word or pronoun that stands for one of these.
relation:
  USED-FOR: The subject is used for the object.
  FEATURE-OF: The subject is a property of the object.
  HYPONYM-OF: The subject is a kind of the object.
  PART-OF: The subject is a part of the object.
  EVALUATE-FOR: The subject is used to evaluate the object.
  COMPARE: {symmetric: true, description: The two are compared.}
  CONJUNCTION: {symmetric: true, description: "The two are listed or used together, in the same role."}
