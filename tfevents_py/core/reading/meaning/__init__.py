"""What a log means: its trials, and which of its points stand. docs/reading.md gives the rules.

`directories` says which runs belong together. `attempts` cuts their files into jobs, and `history`
sorts those into trials. `restarts` then finds what each job superseded, working on `curves`, and
`placeholders` what is no result. `judgement` takes a directory through those steps, and `verdict`
is the answer that the rest of the engine asks for.
"""
