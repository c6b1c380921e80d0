"""The numbers of running as a service, and of following an upgrade."""

LOOK_S = 2
"""Between looks at the installed files."""
QUIET_S = 1
"""How long the files must stay as they are before an installer is taken to have finished."""
HOLD_S = 30
"""How long an import waits for an installer."""
TRIAL_S = 120
SERVICE_FILE_BYTES = 1 << 20
SERVICE_LOG_BYTES = 10 << 20
