"""`python -m tfevents_py` is the `tfevents` command."""

from tfevents_py.cli import main

if __name__ == "__main__":
    main()
