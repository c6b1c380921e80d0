"""The health pack: `measure` runs on each Hand, and `judge` on one."""
