"""Readers of conference exports: bytes in, plain records out, and no Django.

    containers/   how a file is packed: encoding, ZIP, CSV, workbook, JSON
    formats/      what a system puts in it, one module a system
    tables.py     finds a table's header, as headers.py rewrites it, and hands its rows to a format
    bundle.py     collects the records of all files and joins them
    scores.py, fields.py, decisions.py   what the cells mean

`reading.read_files` is the way in.
"""
