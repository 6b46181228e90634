"""Failures of an export that no run in the lake records. Each raises `export_failed` all the same."""

from collections.abc import Mapping

SETTINGS, TERMS, BUSY_LAKE, EXPORT, OUTPUTS = "the settings", "the terms", "the lake", "the export", "the outputs"
# What is wrong with each part that was tried, or None.
Faults = Mapping[str, str | None]
