"""A study makes several runs to answer one question, such as how much the wording matters."""
