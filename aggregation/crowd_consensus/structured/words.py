"""What counts as a word, in scripts with and without spaces."""

_UNSPACED = r"[[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}]&&\w]"
"""Letters between which Unicode needs no space to end a line: Chinese, Japanese, Thai, Khmer and the like."""

WORD = rf"{_UNSPACED}\p{{M}}*|[\w--{_UNSPACED}]+"
"""For the `regex` package, version 1. Where spaces do not show the words, each letter is one."""
