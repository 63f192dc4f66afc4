"""`tfevents upload`."""

import click

from tfevents_py.cli.terminal import say


@click.command("upload")
@click.argument("url")
def command(url: str) -> None:
    """Send what a killed process logged to URL but didn't upload.

    \b
    Example:
      tfevents upload s3://bucket/sweep/run1
    """
    from tfevents_py.core.writing.uploads import upload_spool

    sent = upload_spool(url)
    say(f"Sent {sent:,} bytes." if sent else "This machine has nothing waiting for that URL.")
