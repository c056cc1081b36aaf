"""Files in and out: tables, folders and count matrices."""
