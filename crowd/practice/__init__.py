"""The practice marketplace: a stand-in for MTurk and Prolific that pays in play money.

It is a separate service with its own origin and its own database, and knows nothing of Peerlens's models.
"""
