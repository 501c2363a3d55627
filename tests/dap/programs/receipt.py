"""cafe.py imports this late."""


def line(total: int) -> str:
    # no code
    return f"total {total}"  # format
