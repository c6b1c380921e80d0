"""The clip pack's tools. docs/packs/clip.md describes them."""
