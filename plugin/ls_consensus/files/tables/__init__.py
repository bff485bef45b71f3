"""Reads plain tables: CSV, TSV and workbooks."""
