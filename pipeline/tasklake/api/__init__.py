"""The Tasks API: names, credentials, HTTP, and the fields that are kept."""
