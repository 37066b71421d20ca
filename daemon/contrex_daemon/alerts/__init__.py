"""Messages when a forecast crosses a line, when it clears, and when the inputs go stale."""
