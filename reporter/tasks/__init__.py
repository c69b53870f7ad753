"""What is particular to each task. Nothing outside this package compares a task's name."""
