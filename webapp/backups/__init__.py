"""The whole of an installation in one file, which either kind of database can be restored from."""
