"""Catalogues of packs. Mind fetches nothing: it keeps what a Face has uploaded, and grants none of it."""
