"""Runs verify and other provers on the same pairs, and compares their times."""
