rules:
  unpinned-uses:
    config:
      policies:
        # The starters name a release tag, for users to pin as their policy demands.
        OWNER/wavegate/*: ref-pin
        "*": hash-pin
  self-repository:
    ignore:
      # `$/` needs runner 2.336.0, which self-hosted machines may lack, and act cannot run it.
      - ci.yml
      - wavegate.yml
      - wavegate-runner.yml
      - pull-request.yml
      - nightly.yml
      - audit.yml
