"""Get logs into other tools: tables as files, media as files, statistics as logs."""
