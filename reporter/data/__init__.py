"""From files to one joined `Dataset`: read, find the columns, settle the task, encode, align."""
