"""What users log with: `functions` act on the `context`'s current `Logdir`, which is the `handle`.

It stands above both engines, since `resume()` reads what was written.
"""
