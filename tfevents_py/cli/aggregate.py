"""`tfevents aggregate`."""

import click

command = click.Command("aggregate")
