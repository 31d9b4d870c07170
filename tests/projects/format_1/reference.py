"""What the operator must compute. The comparison is bit for bit, unless you set RTOL or ATOL."""


def reference(x, y):
    """Takes the node's inputs as NumPy arrays, and its attributes by name."""
    return x + y
