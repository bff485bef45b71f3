"""The review pages: `app.add_pages` serves them, and `report` writes two of them as one file."""
