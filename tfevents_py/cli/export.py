"""`tfevents export`."""

import click

command = click.Command("export")
