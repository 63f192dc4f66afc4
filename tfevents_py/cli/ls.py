"""`tfevents ls`."""

import click

command = click.Command("ls")
