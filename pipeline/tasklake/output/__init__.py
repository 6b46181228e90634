"""Writing rows as files, and drawing them on a terminal."""
