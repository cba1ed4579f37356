MAX_CLASSES: int
MAX_NODES: int

def max_threads() -> int: ...
