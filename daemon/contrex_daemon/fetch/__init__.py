"""Downloads of history into folders that `train`, `replay` and `backtest` read. All can resume."""
