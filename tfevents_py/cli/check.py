"""`tfevents check`."""

import click

command = click.Command("check")
