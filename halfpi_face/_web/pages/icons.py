"""The icons: strokes on a grid of 24."""

from markupsafe import Markup

_RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z"
_PATHS = {
    "alert": "M12 4 2.8 19.5h18.4zM12 10v4.5M12 17v.01",
    "audit": "M6 3h9l4 4v14H6zM9.5 12h6M9.5 16h6M9.5 8h2",
    "back": "m14.5 5-7 7 7 7",
    "bell": "M6 16.5V11a6 6 0 0 1 12 0v5.5l1.5 1.5h-15zM10 21h4",
    "branch": "M7 3v18M17 6v2c0 5-10 3-10 8M17 3v.01",
    "chat": "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-6l-5 4v-4.2A4 4 0 0 1 3 13V8a4 4 0 0 1 4-4z",
    "check": "m5 12.5 4.5 4.5L19 7.5",
    "clock": f"{_RING}M12 7.5V12l3 2",
    "close": "m6 6 12 12M18 6 6 18",
    "copy": "M9 9h11v11H9zM5 15H4V4h11v1",
    "device": "M5 5h14v10H5zM2.5 19h19",
    "diff": "M12 4v10M7 9h10M7 19h10",
    "down": "M12 5v14m-6-6 6 6 6-6",
    "download": "M12 4v11m-5-5 5 5 5-5M5 20h14",
    "edit": "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
    "file": "M6 3h8l5 5v13H6zM14 3v5h5",
    "folder": "M3 6h6.5l2 2.5H21V19H3z",
    "globe": f"{_RING}M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
    "image": "M4 5h16v14H4zm0 11 5-5 4.5 4.5L16 13l4 4M15.5 9v.01",
    "key": "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 1.2L20 3.5M16.5 7l3 3",
    "memory": "M6.5 3.5h11v17L12 16.5l-5.5 4z",
    "more": "M5 11.3a.7.7 0 1 0 .01 0M12 11.3a.7.7 0 1 0 .01 0M19 11.3a.7.7 0 1 0 .01 0",
    "next": "m9.5 5 7 7-7 7",
    "pack": "m12 3 8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
    "pause": "M8.5 6v12M15.5 6v12",
    "people": "M9 4.5a3.5 3.5 0 1 0 .01 0M2.5 20c0-8 13-8 13 0M16 4.8a3.5 3.5 0 0 1 0 6.4M18 15q3.5 1.5 3.5 5",
    "phone": "M7 2.5h10v19H7zM11 18h2",
    "pin": "M8 3.5h8M9.5 3.5V10L6 14.5h12L14.5 10V3.5M12 14.5V21",
    "play": "M8 5.5v13L18.5 12z",
    "plus": "M12 5v14M5 12h14",
    "search": "M10.5 4a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zm5 11.5L20 20",
    "send": "M12 19V5m-6 6 6-6 6 6",
    "settings": "M4 8h16M4 16h16M9 5v6M15 13v6",
    "shield": "M12 3 4.5 6v6c0 4.5 3.2 7.5 7.5 9 4.3-1.5 7.5-4.5 7.5-9V6zm-3 9 2.2 2.2L15 10",
    "spark": "M12 3c.8 5.5 3.5 8.2 9 9-5.5.8-8.2 3.5-9 9-.8-5.5-3.5-8.2-9-9 5.5-.8 8.2-3.5 9-9z",
    "stop": "M7 7h10v10H7z",
    "tasks": "m3.5 7 2 2L9 5m-5.5 12 2 2L9 15M13 7h7.5M13 17h7.5",
    "terminal": "m5 7 5 5-5 5M12.5 17H19",
    "trash": "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13",
    "undo": "M8.5 4.5 4 9l4.5 4.5M4 9h10.5a5.25 5.25 0 0 1 0 10.5H10",
    "usage": "M5 20v-7M12 20V4M19 20V9",
}


def icon(name: str) -> Markup:
    """It is hidden from screen readers, so words must stand beside it or in a label."""
    return Markup('<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>').format(_PATHS[name])
