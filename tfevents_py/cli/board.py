"""`tfevents board`."""

import click

command = click.Command("board")
