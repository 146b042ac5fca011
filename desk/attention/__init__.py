"""The attention report: which reviews and papers a chair should look at, and why."""
