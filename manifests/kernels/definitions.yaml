---
definitions:
  level_default: &level_default
    level: [0, 1, 2]
  level_2: &level_2
    level: [2]
  level_stress: &level_stress
    level: [3, 4]
