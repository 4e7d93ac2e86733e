"""What any study needs to be built, kept and audited. docs/architecture.md explains the design."""
