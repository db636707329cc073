"""The Python client. It imports nothing of the server.

`api` states each route once, as a script that does no I/O; `clients` runs those scripts, with and
without `await`.
"""
