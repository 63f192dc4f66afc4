"""What the tests share: an independent reader and writer, a real server, and a browser."""
