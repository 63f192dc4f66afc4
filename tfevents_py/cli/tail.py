"""`tfevents tail`."""

import click

command = click.Command("tail")
