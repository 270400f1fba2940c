test_categories:
  quick:
    test_patterns: ["Reduce.*", "Smoke/*"]
    labels: [quick]
  standard:
    test_patterns: ["*"]
    exclude_windows: ["Full/*/1"]
    labels: [standard, full]

exclude_gpu:
  exclude_gpu_gfx110X:
    test_patterns: ["Full/*"]
    labels: [ex_gpu_gfx110X, standard]
