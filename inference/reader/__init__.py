"""The model that reads reviews. It knows nothing of Django.

`reading` takes each text by itself: a cheap network, `screen`, labels every sentence, and `encoder`, the only
module that imports torch, looks again at the few that may be findings. `judging` adds what needs the score or
the rest of the venue. docs/reader-model.md is the model card.
"""
