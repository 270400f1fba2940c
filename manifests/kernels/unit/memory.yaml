---
memory:
  Unit_Buffer_RoundTrip:
    <<: *level_default
    tags: [smoke]
  Unit_Buffer_Copy: *level_default
  Unit_Buffer_Fill: *level_default
  Unit_Buffer_ZeroSizeIsRefused:
    <<: *level_2
    # An example of the flat form, whose reason is this comment.
    disabled: [amd_windows, amd_wsl]
  Unit_Device_SecondIsListed:
    <<: *level_2
    tags: [multigpu]
  Stress_Buffer_Large:
    <<: *level_stress
    unsupported:
      targets: [cpu_linux]
      reason: Says nothing about a device that shares the host's memory.
