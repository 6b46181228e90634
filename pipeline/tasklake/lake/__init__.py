"""The lake on disk: its log, its tables, and the commit that changes them together."""
