"""The structure head's binary outputs for each token, and how one integer label encodes their targets."""

SEGMENT_START = 0  # the first token of a request that follows another
ITEM_START = 1  # the first token of the first slot of an item that follows another
FILLER = 2  # a conjunction, greeting or hesitation, which belongs to no request
NEGATED = 3  # part of a request that is prohibited or denied
EXCLUDED = 4  # part of a value that is refused
MENTIONED = 5  # part of a question, report or cancellation about an action
CORRECTION = 6  # part of a value that replaces an earlier one
RETRACTION = 7  # part of a phrase that retracts the request before it
SHARED_NEGATION = 8  # a conjunction that extends a prohibition to the next request
STRUCTURE_SIZE = 9


def get_target_bit(output: int) -> int:
    """Return the label bit that sets the target of `output` to 1."""
    return 1 << output


def get_ignore_bit(output: int) -> int:
    """Return the label bit that removes `output` from the loss."""
    return 1 << (STRUCTURE_SIZE + output)
