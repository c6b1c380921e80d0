"""The browser pack. `serve` holds Chromium for the run, and the other tools write to it through `mailbox`."""
