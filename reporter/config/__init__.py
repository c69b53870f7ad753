"""From a YAML file to a checked config, and where its inputs are."""
