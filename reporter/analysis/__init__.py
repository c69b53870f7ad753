"""From the joined rows to `Results`."""
