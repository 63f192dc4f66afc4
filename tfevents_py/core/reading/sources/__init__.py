"""Where hparams are found, other than in records: in config files, in texts and in names.

Each source is a function from what it reads to a mapping. To add a format of file, give
`config_files.PARSERS` a row; to add a form of text, give `texts.FORMS` one.
"""
