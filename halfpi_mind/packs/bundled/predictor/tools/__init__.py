"""The predictor pack: reads a table, tests a model against a naive baseline, and reports."""
