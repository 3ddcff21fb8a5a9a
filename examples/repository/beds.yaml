- id: north  # shaded after noon
  metres: 4
- id: south
  metres: 6
