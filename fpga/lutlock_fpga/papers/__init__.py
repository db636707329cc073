"""The field units of five papers, for comparison on one flow. No production build includes them."""
