"""The kinds of summary. Each module builds its kind from a user's data, and gives that back."""
