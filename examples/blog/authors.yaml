# Posts name their authors by id.
- id: imre
  name: Imre Vale
- id: juno  # joined in May
  name: Juno Park
