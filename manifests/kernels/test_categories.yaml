test_categories:
  quick:
    test_levels: [0]
  standard:
    test_levels: [0, 1, 2]
  full:
    test_levels: [0, 1, 2, 3, 4]
