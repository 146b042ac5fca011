"""Rankings with their uncertainty, from sparse ordinal scores. Arrays in, arrays out.

`methods` is the way in, and both of its methods return a `result.Posterior`. Nothing is imported here, so
that pages can read stored results without loading the compiler.
"""
