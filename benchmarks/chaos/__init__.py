"""A seeded chaos run on real processes. docs/figures.md says what it does and what it has shown."""
