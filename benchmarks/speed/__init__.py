"""The speed targets, measured on real processes beside OpenSSH. docs/figures.md has the method."""
