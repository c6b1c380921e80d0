"""The Python client for Half-Pi, on which every Face is built. docs/python.md describes it.

```python
async with halfpi_face.connect() as face:
    turn = await face.ask("What is in the README?", conversation="notes")
    card = await turn.result()
```
"""

from lazy_loader import attach_stub

# The public names are in __init__.pyi. Each is imported on first use, so a command pays only for those that it needs.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
