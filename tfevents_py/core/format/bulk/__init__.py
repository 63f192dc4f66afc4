"""The format at NumPy speed, many records at a time.

Reading goes `scan` (bytes to checked records, with `salvage` where there is damage), then
`decode` (records to columns, with `shapes` for scalars). Writing is `frame_series`.
"""
