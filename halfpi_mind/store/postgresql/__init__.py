"""The store in PostgreSQL. Importing any of this needs the extra `postgresql`."""
