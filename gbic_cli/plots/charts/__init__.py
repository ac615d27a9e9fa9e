"""Drawing each chart with matplotlib."""
