"""`tfevents rewrite`."""

import click

command = click.Command("rewrite")
