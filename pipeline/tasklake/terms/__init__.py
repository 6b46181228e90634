"""The terms: all that decides a dollar, its month or who pays it, read from the settings, checked and resolved."""
