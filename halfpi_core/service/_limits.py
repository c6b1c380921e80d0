"""The numbers of installing a service."""

RESTART_AFTER_S = 3
STOP_S = 60
"""How long a manager lets a part finish after SIGTERM."""
MANAGER_S = 90
"""How long one command of a manager may take, besides the time that the service's file allows for a stop."""
PASSWORD_S = 300
READY_S = 30
STEADY_S = 1
UNLOADING_S = 10
POLL_S = 0.1
