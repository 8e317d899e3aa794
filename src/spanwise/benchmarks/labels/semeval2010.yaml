relation:
  Cause-Effect: The subject brings the object about.
  Component-Whole: The subject is a working part of the object.
  Content-Container: The subject is kept in the object.
  Entity-Destination: The subject moves towards or into the object.
  Entity-Origin: The subject comes, or is made, from the object.
  Instrument-Agency: The subject is a tool that the object uses.
  Member-Collection: The subject is one of the group that the object names.
  Message-Topic: The subject is a text or speech about the object.
  Product-Producer: The subject is made by the object.
