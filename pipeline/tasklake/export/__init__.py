"""Getting tasks into the lake: from the API, or from saved files."""
