"""What packs need of a device. The daemon imports it only once a pack has come here."""
