self-hosted-runner:
  # The label that workflows/single-job.yml uses as its example.
  labels: [amd_linux]

paths:
  .github/workflows/wavegate*.yml:
    ignore:
      # GitHub defines these for the workflow file that holds the job; actionlint 1.7.12 lacks them.
      - 'property "workflow_(repository|sha|ref)" is not defined in object type \{check_run_id'
