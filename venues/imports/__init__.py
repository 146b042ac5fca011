"""Importing a conference's files into a venue: plan the changes, preview them, write them all or none.

`service` is the way in. `papers`, `people` and `reviews` each plan and write their own part.
"""
