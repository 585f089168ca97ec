# Reads the sources, writes one scratch folder, and asks about every command.
on_refusal: error

network:
  egress: deny

filesystem:
  read: [./src, ./tests]
  write: [./.agent-tmp]

tools:
  shell.exec: { approval: required }
  package.install: { approval: required, lockfile: enforced }
  net.fetch: { approval: required }
