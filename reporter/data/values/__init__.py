"""From a column as a file holds it to numbers, ids, dates or labels."""
