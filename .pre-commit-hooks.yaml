# One process sees all the files, since a loop in one can repeat an op in another.
- id: tfhoist-check
  name: tfhoist check
  description: Report TensorFlow graph construction that repeats at run time.
  entry: tfhoist check
  language: python
  files: (\.(pyw?|ipynb|java)|(^|/)(pom\.xml|build\.gradle(\.kts)?))$
  require_serial: true
- id: tfhoist-fix
  name: tfhoist fix
  description: Apply the safe fixes, and report what is left.
  entry: tfhoist fix
  language: python
  files: (\.(pyw?|ipynb|java)|(^|/)(pom\.xml|build\.gradle(\.kts)?))$
  require_serial: true
