"""The `model` channel: a language model on the operator's server fills in the grading form."""
