"""`tfevents plot`."""

import click

command = click.Command("plot")
