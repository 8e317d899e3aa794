"""These are the operations that users call, from Python or through the command.

Only the names that the `spanwise` package itself exports are public.
"""
