"""Reading a lake: filters, prices, the reports and their notes."""
