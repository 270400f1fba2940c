---
math:
  Unit_Saxpy_Basic:
    <<: *level_default
    tags: [smoke]
  Unit_Saxpy_OddSize: *level_default
  Unit_Transpose_Basic: *level_default
  Unit_Relax_Converges:
    <<: *level_2
    disabled:
      targets: [nvidia_linux, windows_gfx1100]
      reason: An example of the mapping form.
