"""One estimate of whether a review is poor, from the reader and the graders. It knows nothing of Django.

`faults` turns the reader's findings into a prior, `evidence` weighs the grades against it, and `standards`
learns a better prior from the venue's own graders. docs/concern.md describes the model.
"""
