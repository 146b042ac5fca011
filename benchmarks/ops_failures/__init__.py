"""Kills each part of a site while graders submit and jobs run, then looks for lost or doubled work.

python -m benchmarks.ops_failures [--postgresql] [web] [fits] [reading] [syncing] [outbox]

On PostgreSQL a web server and two workers run in three homes, and the database crashes too. The venues are
simulated, and HotCRP and the mail server are stand-ins on loopback. The default encoder is downloaded if it
is not on this machine. Linux only.
"""
