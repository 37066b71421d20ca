"""The running system: sources, the cycle, and what people look at."""
