"""What users do with logs, each a thin layer on the core."""
