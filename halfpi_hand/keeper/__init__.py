"""The keeper: the processes that own commands and outlive the daemon.

The daemon (`client`) starts a fork server (`server`), which gives each command to a keeper (`run`). After that,
the two share only the files in the run's `spool` folder. All but `client` use the standard library and psutil alone.
"""
