"""The two engines, `writing` and `reading`, and what they stand on. Neither imports the other."""
