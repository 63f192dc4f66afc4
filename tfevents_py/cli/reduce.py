"""`tfevents reduce`."""

import click

command = click.Command("reduce")
