# For CI, where the prompt often holds a stranger's issue.
extends: default

network:
  documentation: []
  forges: []

provenance:
  user: none

approvals:
  by: nobody

tools:
  package.install: { lockfile: enforced }
  "*": { read_only: unlisted }

hosted_tools:
  web_search: remove
  file_search: remove
  code_interpreter: remove
  image_generation: remove
