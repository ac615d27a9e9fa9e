"""The HTML report, and a study's tables and methods paragraph."""
