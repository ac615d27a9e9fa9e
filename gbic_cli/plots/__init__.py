"""The charts of `gbic plot`, and the layouts that the report shares with them."""
