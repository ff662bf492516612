- id: tfeach-check
  name: tfeach check
  description: Fail if a block's instances shift when a list is edited.
  language: golang
  entry: tfeach check
  files: \.(tf|tofu|tfvars)(\.json)?$|(^|/)\.tfeach\.hcl$
  # A changed variable file can affect a module anywhere in the tree.
  pass_filenames: false
