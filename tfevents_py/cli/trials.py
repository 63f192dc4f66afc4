"""`tfevents trials`."""

import click

command = click.Command("trials")
