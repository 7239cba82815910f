# Wordings for a language without a file of its own: only punctuation separates requests, items and values.
# docs/training.md describes the format.
script: '.'
space: ' '
templates:
  separators: ['(, |. |; |? )']
  list_separators: [', ']
  item_separators: ['(, |; )']
