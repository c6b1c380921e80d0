"""The ci-fixer pack: the steps before and after the coding agent. The last always ends the run."""
