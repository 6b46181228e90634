"""What a reader of a report must know. SQL gives the facts, and `templates` the words."""
